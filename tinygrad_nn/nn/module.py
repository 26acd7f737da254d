"""Module: the base of every model. It finds a model's parameters and names them."""

from abc import ABCMeta
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from functools import wraps
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from tinygrad_nn.engine import Value
from tinygrad_nn.nn.columns import by_name
from tinygrad_nn.value.parts import Part, current_part, enter, inside

_SHORT_NAMES = {"layers": "L", "neurons": "n"}


class _PathLabel(str):
    """A label such as "L0.n1.w0", which grows when its module joins a larger one."""

    __slots__ = (
        "owner",
    )  # one object for all of a model's labels, to tell two models apart
    owner: object

    def __reduce__(self) -> tuple[Any, ...]:
        return _path_label, (str(self), getattr(self, "owner", _PathLabel))


def _path_label(path: str, owner: object) -> _PathLabel:
    label = _PathLabel(path)
    label.owner = owner
    return label


def owner_of(x: object) -> object:
    """A token for the model that labelled this parameter, or None."""
    label = getattr(x, "label", None)
    return (
        getattr(label, "owner", _PathLabel) if isinstance(label, _PathLabel) else None
    )


class _LabelsParameters(ABCMeta):
    """Labels a model's parameters as soon as its __init__ has run."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        module = super().__call__(*args, **kwargs)
        label_parameters(module)
        return module


class Module(metaclass=_LabelsParameters):
    """Subclass it, keep Values and other Modules in attributes, and define `forward` or `__call__`.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope, self.offset = Value(1.0), Value(0.0)
    ...     def forward(self, x):
    ...         return self.slope * x[0] + self.offset
    >>> [p.label for p in Line().parameters()]
    ['slope', 'offset']
    """

    feature_names_in_: list[str] | None = None  # set by fit(), if X has named columns

    def __init_subclass__(cls, **options: Any) -> None:
        """A user's model may replace __call__, or have its forward called directly."""
        super().__init_subclass__(**options)
        for name in "forward", "__call__":
            method = vars(cls).get(name)
            if isinstance(method, FunctionType) and not cls.__module__.startswith(
                "tinygrad_nn."
            ):
                setattr(cls, name, _as_call(method))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.feature_names_in_:
            args, kwargs = _in_the_order_of_training(self, args, kwargs)
        outside = enter(
            Part("forward", self)
        )  # so that the views know where each Value was made
        try:
            return self.forward(*args, **kwargs)
        finally:
            current_part.reset(outside)

    def forward(self, x: Any) -> Any:
        raise NotImplementedError(
            f"{type(self).__name__} must define forward or __call__"
        )

    def parameters(self) -> list[Value]:
        """List the leaf Values in attributes, lists, tuples and dicts, once each, in order."""
        found: list[Value] = []
        for member in values_in(
            self, whole=lambda x: x is not self and _lists_its_own(x)
        ):
            if not isinstance(member, Value):
                found += member.parameters()
            elif member.op is None:
                found.append(member)
        return list(dict.fromkeys(found))

    def zero_grad(self) -> None:
        """Clear the parameters' gradients, which otherwise add up from pass to pass."""
        for parameter in self.parameters():
            parameter.grad = 0.0

    def save(self, path: Any) -> None:
        """Only an MLP has a file format, since any other model is code as well as numbers."""
        raise TypeError(
            f"a file cannot restore a {type(self).__name__}, only an MLP: use pickle"
        )


def _as_call(method: FunctionType) -> Callable[..., Any]:
    """Give a user's own method what Module.__call__ does."""

    @wraps(method)
    def call(self: Module, *args: Any, **kwargs: Any) -> Any:
        if self.feature_names_in_:
            args, kwargs = _in_the_order_of_training(self, args, kwargs)
        with inside(Part(method.__name__, self)):
            return method(self, *args, **kwargs)

    return call


def _in_the_order_of_training(model: Module, args: Any, kwargs: Any) -> tuple[Any, Any]:
    """A row of a frame has names, and goes by them. It is the call's first argument."""
    if args:
        return (by_name(args[0], model.feature_names_in_, "the row"), *args[1:]), kwargs
    first = list(kwargs)[:1]
    return args, kwargs | {
        x: by_name(kwargs[x], model.feature_names_in_, "the row") for x in first
    }


_HOLDERS = (Value, Module, list, tuple, deque, Mapping, MemberDescriptorType)
_PLAIN = {float, int, str}
_NOT_HELPERS = (Mapping, Set, type, ModuleType, FunctionType)


def label_parameters(module: Module) -> None:
    """Label each parameter that the user has not, after where it lives."""
    owner = object()
    for path, x in members(module):
        if (
            isinstance(x, Value)
            and not x.op
            and (not x.label or isinstance(x.label, _PathLabel))
        ):
            x.label = _path_label(path, owner)


def members(
    root: Module,
    whole: Callable[[Any], bool] = lambda thing: False,
    any_object: bool = False,
    skip: Iterable[object] = (),
) -> Iterator[tuple[str, Any]]:
    """Yield each Value inside `root` with its path and, unopened, each thing that is `whole`.

    It looks inside containers and Modules or, with `any_object`, inside whatever has attributes.
    """
    seen = {id(x): x for x in skip}  # holds each thing, so that no id is used twice
    stack: list[tuple[str, Any]] = [("", root)]
    while stack:
        path, thing = stack.pop()
        if id(thing) not in seen:
            seen[id(thing)] = thing
            if isinstance(thing, Value) or whole(thing):
                yield path, thing
            else:
                stack += reversed(_children(path, thing, any_object))


def values_in(
    root: Module, whole: Callable[[Any], bool] = lambda thing: False
) -> list[Any]:
    """The members alone. Writing a path for each weight in a list would take most of the time."""

    def is_whole(thing: Any) -> bool:
        return (type(thing) is list and set(map(type, thing)) == {Value}) or whole(
            thing
        )

    found = []
    for _, member in members(root, is_whole):
        found += member if type(member) is list else [member]
    return found


def _lists_its_own(thing: object) -> bool:
    return isinstance(thing, Module) and type(thing).parameters is not Module.parameters


def _may_hold(name: str, thing: object, any_object: bool) -> bool:
    if name.startswith("__") or type(thing) is FunctionType:
        return False
    is_helper = (
        any_object and hasattr(thing, "__dict__") and not hasattr(thing, "__get__")
    )
    return isinstance(thing, _HOLDERS) or hasattr(thing, "dtype") or is_helper


def _children(path: str, thing: Any, any_object: bool) -> list[tuple[str, Any]]:
    if (
        getattr(getattr(thing, "dtype", None), "kind", "") == "O"
    ):  # a NumPy array of Values
        thing = thing.tolist()
    if isinstance(thing, (list, tuple, deque)):
        stem = f"{path}." if path[-1].isdigit() else path
        return [(f"{stem}{i}", x) for i, x in enumerate(thing) if type(x) not in _PLAIN]
    if isinstance(thing, Module) or (
        any_object and not isinstance(thing, _NOT_HELPERS)
    ):
        # A class's own attributes hold its slots, and any Values that all its models share.
        classes = [
            vars(kind) for kind in type(thing).__mro__ if kind not in (Module, object)
        ]
        shared = [
            name
            for own in classes
            for name in own
            if _may_hold(name, own[name], any_object)
        ]
        names = [*getattr(thing, "__dict__", ()), *shared]
        thing = {name: getattr(thing, name, None) for name in names}
    if isinstance(thing, Mapping):
        stem = f"{path}." if path else ""
        named = ((key, x) for key, x in thing.items() if type(x) not in _PLAIN)
        return [(f"{stem}{_SHORT_NAMES.get(key, key)}", x) for key, x in named]
    if isinstance(thing, Set) and any(isinstance(x, Value | Module) for x in thing):
        raise TypeError(
            f"{path} is a set, which has no fixed order: keep parameters in a list"
        )
    return []
