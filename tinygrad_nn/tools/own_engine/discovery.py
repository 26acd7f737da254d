"""Find how to work a class, by trying the usual names.

Checking and following both start here.
"""

import inspect
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from types import FunctionType
from typing import Any, NamedTuple

from tinygrad_nn.tools.formatting import printable, shorten
from tinygrad_nn.tools.own_engine.interface import Engine, short_name
from tinygrad_nn.tools.own_engine.isolation import unseen, with_time_limit
from tinygrad_nn.tools.own_engine.rules import (
    find_rule,
    is_recursive_rule,
    run_by_its_caller,
)
from tinygrad_nn.tools.own_engine.trials import (
    FAILURES,
    A,
    Trial,
    is_near,
    possible_trials,
)

VALUE = re.compile(r"_?(data|value|val|v|number|num|x|item)")
GRADIENT = re.compile(r"(get)?_?(grad|deriv|adj)(?!.*(fn|func|op))\w*|der|d|g")
BACKWARD = re.compile(
    r"(run_|full_|do_)?back\w*|propagate\w*|reverse\w*|auto_?(grad|diff)|differentiate"
    r"|((compute|calc|calculate|get)_)?(grad|grads|gradients?)"
)
# What to give a constructor's other parameters, by their names. Any other gets a label.
_FILLERS = {
    r"(requires?|needs?|with)_?grad|trainable": "True",
    r"child|parent|prev|input|dep|arg|operand|creator|source|local|edge": "()",
    r"grad_?fn|back|func|fn$": "None",
    r"grad|deriv": "0.0",
}
_ADAPTERS = {
    "value": ["{0}.data = property(lambda self: self.VALUE)"],
    "gradient": ["{0}.grad = property(lambda self: self.GRADIENT)"],
    "backward": ["{0}.backward = lambda self: BACKWARD_PASS(self)"],
    "ops": [
        "{0}.__add__ = lambda a, b: ADD(a, b)",
        "{0}.__mul__ = lambda a, b: MULTIPLY(a, b)",
    ],
    "leaf": ["check_engine(lambda number: {0}(number, OTHER_ARGUMENTS))"],
}


def adapter(name: str, lacking: Iterable[str]) -> str:
    lines = (f"    {line.format(name)}" for part in lacking for line in _ADAPTERS[part])
    return "\n".join(
        ["These lines would do, with your own names for the capitals:", *lines]
    )


class UnknownInterface(TypeError):
    """Nothing fits. That is our failure, and no mistake of the class's."""

    def __init__(self, name: str, problem: str, lacking: Iterable[str]) -> None:
        super().__init__(printable(problem))
        self.add_note(adapter(name, lacking))


@unseen
def find_engine(factory: Callable[..., Any]) -> Engine:
    """`factory` is a class, or a function from a number to a leaf.

    It may have no backward yet.
    """
    name = getattr(factory, "__name__", "")
    name = name if name.isidentifier() and name not in "abchky" else "make"
    first_error = ""
    cause = None
    for leaf in _ways_to_make(name, factory):
        engine = Engine(object, {name: factory}, leaf, gradient="", backward="")
        try:
            node = with_time_limit(engine.make, A)
        except FAILURES as error:
            line = leaf.format(number=A, label="a")
            first_error = (
                first_error or f": {line} raises {type(error).__name__}: {error}"
            )
            cause = cause or error
            continue
        if found := _with_value(engine, node):
            found = replace(found, leaf_class=type(node))
            trials = possible_trials(found)
            return _with_rule(_with_backward(found, type(node), trials), trials)
    problem = f"no way was found to make a {name} that holds a number{first_error}"
    problem = shorten(problem.replace(name, short_name(name)), 300)
    raise UnknownInterface(name, problem, ["value", "leaf"]) from cause


def require_backward(engine: Engine) -> None:
    if engine.backward and engine.gradient:
        return
    lacking = [part for part in ("gradient", "backward") if not getattr(engine, part)]
    problem = f"found {engine}, but no {' and no '.join(lacking)} that works"
    if not possible_trials(engine):
        # Nothing more could be tried.
        lacking, problem = ["ops"], f"found {engine}, but neither a * b nor a + b works"
    elif engine.gradient and not engine.rule and not _names_of_passes(engine):
        problem = (
            f"{engine.name} has {engine.gradient.format(y='')}, but nothing was found "
            "that fills it in: no backward(), and no rule such as _backward on a result"
        )
    for name in engine.names:
        problem = problem.replace(name, short_name(name))
    raise UnknownInterface(engine.cls.__name__, problem, lacking)


def backward_functions(cls: type) -> dict[str, FunctionType]:
    """Those with a usual name, in the modules that define the class's methods."""
    methods = (
        x
        for kind in cls.__mro__
        for x in vars(kind).values()
        if type(x) is FunctionType
    )
    scopes = {
        id(x.__globals__): x.__globals__ for x in map(inspect.unwrap, methods)
    }.values()
    found = {
        name: scope[name] for scope in scopes for name in _matching(BACKWARD, scope)
    }
    return {
        name: inspect.unwrap(x) for name, x in found.items() if type(x) is FunctionType
    }


def _ways_to_make(name: str, factory: Callable[..., Any]) -> Iterator[str]:
    parameters = _parameters(factory)
    places = [
        p for p in parameters if p.kind is not p.KEYWORD_ONLY or VALUE.fullmatch(p.name)
    ]
    taker = next((p for p in places if VALUE.fullmatch(p.name)), None) or next(
        (p for p in places if not re.search("label|name", p.name)), None
    )
    arguments, is_by_position = [], True
    for p in parameters:
        filler = next(
            (x for key, x in _FILLERS.items() if re.search(key, p.name)), '"{label}"'
        )
        if p is taker or p.default is p.empty or (filler == "True" and not p.default):
            keyword = (
                "" if is_by_position and p.kind is not p.KEYWORD_ONLY else f"{p.name}="
            )
            arguments.append(keyword + ("{number}" if p is taker else filler))
        else:
            is_by_position = False
    line = f"{name}({', '.join(arguments) if taker else '{number}'})"
    yield line
    yield line.replace("{number}", "[{number}]")


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    with suppress(ValueError, TypeError):  # some built-in classes have no signature
        found = inspect.signature(function).parameters.values()
        return [p for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return []


def _matching(usual: re.Pattern[str], names: Iterable[str]) -> list[str]:
    """The commonest first, and then the shortest."""
    found = (name for name in names if usual.fullmatch(name))
    return sorted(
        found, key=lambda name: (name not in ("data", "grad", "backward"), len(name))
    )


def _readings(node: object, pattern: re.Pattern[str]) -> Iterator[tuple[str, bool]]:
    """Each attribute or usual method that might give a number.

    With each comes whether its name is a usual one.
    """
    names = [name for name in dir(node) if not name.startswith("__")]
    usual = _matching(pattern, names)
    for name in dict.fromkeys([*usual, *names]):
        with suppress(Exception):  # a property may raise
            if not callable(getattr(node, name)):
                yield f"{{y}}.{name}", name in usual
            elif name in usual:
                yield f"{{y}}.{name}()", True


def _with_value(engine: Engine, leaf: object) -> Engine | None:
    """An op's result may differ in class from a leaf. The name must serve for both."""
    nodes = [leaf, *(x.build(engine).get("y") for x in possible_trials(engine))][:2]
    candidates = (replace(engine, value=value) for value, _ in _readings(leaf, VALUE))
    found = [each for each in candidates if is_near(_value(each, leaf), A)]
    found.sort(key=lambda each: math.isnan(_value(each, nodes[-1])))
    shared = (
        kind for kind in type(leaf).__mro__[-2::-1] if isinstance(nodes[-1], kind)
    )
    family = next(
        (x for x in shared if {"__add__", "__mul__"} & vars(x).keys()), type(leaf)
    )
    is_abstract = family.__module__ in sys.stdlib_module_names  # as numbers.Real is
    return (
        replace(found[0], cls=type(leaf) if is_abstract else family) if found else None
    )


def _value(engine: Engine, node: object) -> float:
    try:
        return engine.value_of(node)
    except Exception:
        return math.nan


class _Fit(NamedTuple):
    """How well a way to run backward and to read a gradient did."""

    is_right: bool
    reaches_a_leaf: bool


def _with_backward(engine: Engine, cls: type, trials: list[Trial]) -> Engine:
    """Take the way that gives right gradients.

    Failing that, take one that gives any, or else the most usual.
    """
    usual = [line for line, is_usual in _readings(engine.make(A), GRADIENT) if is_usual]
    attributes = [line for line in usual if not line.endswith(")")]
    engine = replace(engine, gradient=attributes[0] if attributes else "")
    fits: list[tuple[_Fit, Engine]] = []
    for candidate in _ways_to_run_backward(engine, cls):
        fits += [found for trial in trials for found in _tried(candidate, trial)]
        if any(fit.is_right for fit, _ in fits):
            break
        if re.fullmatch(r"{y}\.back(ward|prop)\(\)", candidate.backward):
            # With so usual a name, it is just wrong.
            fits.append((_Fit(False, False), candidate))
    return max(fits, key=lambda pair: pair[0])[1] if fits else engine


def _with_rule(engine: Engine, trials: list[Trial]) -> Engine:
    """Give the engine with its rule, and with what it leaves to its caller."""
    engine = replace(engine, rule=find_rule(engine, trials))
    name = engine.backward_name
    if name and is_recursive_rule(engine, trials, name):
        engine = replace(engine, rule=engine.rule or name, caller_seeds=True)
    elif engine.rule and not name and _names_of_passes(engine) <= {engine.rule}:
        # If it has a pass that we could not run, ours must not stand in for that.
        engine = run_by_its_caller(engine, trials)
    if engine.caller_seeds:
        for trial in trials:
            for fit, tried in _tried(engine, trial):
                if fit.is_right and tried.gradient == engine.gradient:
                    return tried
    return engine


def _names_of_passes(engine: Engine) -> set[str]:
    """Give the methods and functions that are named like a backward pass."""
    cls = engine.leaf_class or engine.cls
    methods = [x for x in _matching(BACKWARD, dir(cls)) if callable(getattr(cls, x))]
    names = [*methods, *backward_functions(cls)]
    return {name for name in names if not GRADIENT.fullmatch(name)}


def _ways_to_run_backward(engine: Engine, cls: type) -> Iterator[Engine]:
    for name in _matching(BACKWARD, dir(cls)):
        if callable(method := getattr(cls, name)):
            needs = sum(p.default is p.empty for p in _parameters(method))
            is_static = not isinstance(inspect.getattr_static(cls, name), FunctionType)
            arguments = {1: "{y}" if is_static else "", 2: "1.0", 0: ""}.get(needs)
            if arguments is not None:
                yield replace(engine, backward=f"{{y}}.{name}({arguments})")
    for name, function in backward_functions(cls).items():
        needs = sum(p.default is p.empty for p in _parameters(function))
        if arguments := {1: "{y}", 2: "{y}, 1.0"}.get(needs):
            names = {**engine.names, name: function}
            yield replace(engine, names=names, backward=f"{name}({arguments})")
    # Each node may hold a pass of its own, which is handed the gradient.
    leaf = engine.make(A)
    for name in _matching(BACKWARD, getattr(leaf, "__dict__", ())):
        held = getattr(leaf, name)
        if callable(held) and len(_parameters(held)) == 1:
            yield replace(engine, backward=f"{{y}}.{name}(1.0)")


def _tried(engine: Engine, trial: Trial) -> Iterator[tuple[_Fit, Engine]]:
    """Run backward, and see which of a leaf's numbers that has changed."""
    nodes, grads, (outer, inner) = trial.build(engine), None, trial[1:]
    with suppress(*FAILURES):
        grads = with_time_limit(engine.run_backward, nodes["y"])
    returned = [("grads[{y}]", True)] if isinstance(grads, Mapping) else []
    for gradient, is_usual in [*_readings(nodes.get("a"), GRADIENT), *returned]:
        found = replace(engine, gradient=gradient)
        with suppress(*FAILURES):
            numbers = [found.gradient_of(nodes[name], grads) for name in "ah"]
            fit = _Fit(is_near(numbers[0], outer), bool(numbers[0]))
            if fit.is_right or (is_usual and any(numbers)):
                keeps = not fit.is_right or is_near(numbers[1], inner)
                yield (
                    fit,
                    replace(found, is_proven=fit.is_right, keeps_inner_gradients=keeps),
                )
