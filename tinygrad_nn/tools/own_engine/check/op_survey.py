"""Find which ops a class has, what it means by each, and which are built on others."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from numbers import Number
from types import FunctionType
from typing import Any

from tinygrad_nn.tools.own_engine.check.op_forms import FORMS, NOT_AT_ZERO, Form
from tinygrad_nn.tools.own_engine.check.snippets import Outcome, Snippet, close, run
from tinygrad_nn.tools.own_engine.interface import OURS, Engine

POINTS = [(3.0, 2.0), (0.7, 1.3), (-0.6, 2.5), (-1.5, -0.4), (0.0, 2.0)]
IN_EVERY_DOMAIN = {"a": 0.7, "b": 1.3}
# How a class turns down a kind of operand that it was not written for.
REFUSALS = (TypeError, AttributeError, AssertionError, ValueError)


@dataclass(frozen=True)
class Feature(Form):
    """A form that the class has."""

    meaning: str = ""  # how our engine writes it, if not in the same way
    uses: frozenset[str] = frozenset()  # the other methods that it is built on

    def right(self, snippet: Snippet) -> Outcome:
        """Run a snippet with this form in it on our engine."""
        lines = snippet.lines
        for x in "ach" if self.meaning else "":
            ours = f"(lambda a: {self.meaning})({x})"
            lines = tuple(line.replace(self.write(x), ours) for line in lines)
        return run(replace(snippet, lines=lines), OURS)

    def snippets(self) -> Iterator[tuple[Snippet, Outcome]]:
        """The op alone at each point with a derivative, and the right outcome."""
        for point in POINTS:
            snippet = Snippet(dict(zip(self.operands, point, strict=False)), self.lines)
            right = self.right(snippet)
            if not right.error and (point[0] or self.method not in NOT_AT_ZERO):
                yield snippet, right


def survey(engine: Engine) -> list[Feature]:
    """The forms that an engine has, each after those that it is built on."""
    cls = type(engine.make(1.0))
    # Leave out the backward pass, which may use ops of its own accord.
    engine = engine.forward_only
    forms = [form for form in FORMS if _has(cls, form.method)]
    methods = {form.method: inspect.unwrap(getattr(cls, form.method)) for form in forms}
    errors, calls = {}, {}
    with _watching(cls, methods) as called:
        for form in forms:
            called.clear()
            outcome = run(Snippet(IN_EVERY_DOMAIN, form.lines), engine)
            is_plain = isinstance(outcome.variables.get("y"), Number)
            errors[form] = (
                outcome.error if outcome.value is None and not is_plain else None
            )
            calls[form] = set(called)
    features = []
    for form in forms:
        another_works = any(
            not errors[other] for other in forms if other.method == form.method
        )
        is_optional = form.write() == "a ** b" or (
            another_works and form.operands == "a"
        )
        if not isinstance(
            errors[form], (NotImplementedError, *(REFUSALS if is_optional else ()))
        ):
            # After __radd__ = __add__, the two are one function.
            original = next(
                name for name in methods if methods[name] is methods[form.method]
            )
            uses = frozenset({original, *calls[form]} - {form.method})
            features.append(
                Feature(**vars(form), meaning=_meaning(engine, form), uses=uses)
            )
    return sorted(features, key=lambda feature: len(feature.uses))


def _has(cls: type, name: str) -> bool:
    """A method that requires more arguments, as log(base) does, is not our op."""
    method = getattr(cls, name, None)
    if inspect.isfunction(method) and not name.startswith("__"):
        parameters = list(inspect.signature(method).parameters.values())[1:]
        return all(p.default is not p.empty or "VAR" in p.kind.name for p in parameters)
    return callable(method)


def _meaning(engine: Engine, form: Form) -> str:
    """Where conventions differ, take the one that the class follows."""

    def at_minus_one(expression: str, engine: Engine) -> float:
        return run(Snippet({"a": -1.0}, (f"y = {expression}",)), engine).value or 0.0

    if not form.meanings:
        return ""
    theirs = at_minus_one(form.write(), engine)
    k = theirs / at_minus_one(form.meanings[0].format(a="a", k=1), OURS)
    meanings = [
        meaning.format(a="a", k=k if k > 0 else 0.01) for meaning in form.meanings
    ]
    return next(
        (m for m in meanings if close(theirs, at_minus_one(m, OURS))), meanings[0]
    )


@contextmanager
def _watching(cls: type, methods: Iterable[str]) -> Iterator[set[str]]:
    """Note which of `methods` are called.

    That shows, for example, that `a - b` is built on `+` and `*`.
    """
    called: set[str] = set()

    def watched(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(*args: Any, **kwargs: Any) -> Any:
            called.add(name)
            return method(*args, **kwargs)

        return call

    originals = [
        (owner, name, method)
        for name in methods
        for owner in cls.__mro__
        if isinstance(method := vars(owner).get(name), FunctionType)
    ]
    try:
        for owner, name, method in originals:
            setattr(owner, name, watched(name, method))
        yield called
    finally:
        for owner, name, method in originals:
            setattr(owner, name, method)
