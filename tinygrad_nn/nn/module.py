"""Module: the base of every model. It finds a model's parameters, and labels them."""

from abc import ABCMeta
from collections.abc import Callable, Iterator, Set
from functools import wraps
from types import FunctionType, MethodType, ModuleType
from typing import Any

from tinygrad_nn.engine import Value
from tinygrad_nn.nn.columns import with_row_by_name
from tinygrad_nn.nn.containers import Attribute, Children, Path, attributes, items, walk
from tinygrad_nn.nn.labels import PathLabel, before_an_index, path_as_text
from tinygrad_nn.value.number_like import data_and_grad
from tinygrad_nn.value.parts import Part, current_part, enter, inside

_MOST_VALUES_SHOWN = 3


class _LabelsParameters(ABCMeta):
    """A metaclass, which labels a new model's parameters once its __init__ has run."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        module = super().__call__(*args, **kwargs)
        label_parameters(module)
        return module


class Module(metaclass=_LabelsParameters):
    """A model. Subclass it, keep Values and Modules in attributes, and define forward.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope = Value(1.0)
    ...         self.offset = Value(0.0)
    ...     def forward(self, x):
    ...         return self.slope * x[0] + self.offset
    >>> [p.label for p in Line().parameters()]
    ['slope', 'offset']
    >>> Line()
    Line(slope: data=1.0, grad=0.0; offset: data=0.0, grad=0.0)
    """

    feature_names_in_: list[str] | None = None  # set by fit(), if X has named columns

    def forward(self, x: Any) -> Any:
        """Give the model's output for one row of inputs."""
        raise NotImplementedError(
            f"{type(self).__name__} must define forward or __call__"
        )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Give what forward() gives. The rest of this is for the tools."""
        if self.feature_names_in_:  # a data frame's row goes by its columns' names
            args, kwargs = with_row_by_name(self, args, kwargs)
        token = enter(Part("forward", self))  # the views learn who made each Value
        try:
            return self.forward(*args, **kwargs)
        finally:
            current_part.reset(token)

    def parameters(self) -> list[Value]:
        """List the Values to train: each leaf that the model holds, once, in order.

        In micrograd each class lists its own. Here members(), below, looks through the
        attributes, and the lists, tuples, dicts and Modules in them. Only an inner
        Module that does define its own parameters() is asked for its list.
        """

        def lists_its_own(thing: object) -> bool:
            if thing is self or not isinstance(thing, Module):
                return False
            return type(thing).parameters is not Module.parameters

        found: list[Value] = []
        for member in members(self, stop_at=lists_its_own):
            if not isinstance(member, Value):  # so it is such a Module
                found += member.parameters()
            elif member.op is None:  # a leaf, and not a result that the model keeps
                found.append(member)
        return list(dict.fromkeys(found))  # drops repeats, and keeps the order

    def zero_grad(self) -> None:
        """Set each parameter's gradient to 0, or the next pass would add to it."""
        for parameter in self.parameters():
            parameter.grad = 0.0

    def save(self, path: Any) -> None:
        """Raise. Only an MLP can be saved, since any other model is code too."""
        raise TypeError(
            f"a file cannot restore a {type(self).__name__}, only an MLP: use pickle"
        )

    def __repr__(self) -> str:
        """Give the model's class, and the first few Values in it."""
        shown: list[str] = []
        for name, value in named_members(self):
            if len(shown) == _MOST_VALUES_SHOWN:
                shown.append("...")
                break
            shown.append(f"{name}: {data_and_grad(value)}")
        return f"{type(self).__name__}({'; '.join(shown)})"

    def __init_subclass__(cls, **options: Any) -> None:
        """Wrap a new subclass's forward and __call__. Python runs this by itself.

        A user's model may replace __call__, or have its forward called directly, and
        would then miss what Module.__call__ does for the tools. Ours do neither. An
        ordinary call then does it twice, which is harmless.
        """
        super().__init_subclass__(**options)
        if cls.__module__.startswith("tinygrad_nn."):
            return
        for name in ("forward", "__call__"):
            method = vars(cls).get(name)
            if isinstance(method, FunctionType):
                setattr(cls, name, _like_module_call(method))


def _like_module_call(method: FunctionType) -> Callable[..., Any]:
    """Give `method`, with what Module.__call__ does for the tools added to it."""

    @wraps(method)
    def call(self: Module, *args: Any, **kwargs: Any) -> Any:
        if self.feature_names_in_:
            args, kwargs = with_row_by_name(self, args, kwargs)
        with inside(Part(method.__name__, self)):
            return method(self, *args, **kwargs)

    return call


def label_parameters(module: Module) -> None:
    """Label each parameter after where it is kept, unless the user has labelled it."""
    owner = object()
    for name, value in named_members(module):
        is_users_label = value.label and not isinstance(value.label, PathLabel)
        if value.op is None and not is_users_label:
            value.label = PathLabel(name, owner)


# A model's members are the Values inside it, at any depth. Two options change that:
#   stop_at(thing)  if true, that thing is a member itself, and is not looked into
#   any_object      look into objects of all kinds, and not just containers and Modules

StopAt = Callable[[Any], bool]


def _never(thing: object) -> bool:
    return False


def members(
    module: Module, stop_at: StopAt = _never, any_object: bool = False
) -> list[Any]:
    """List the members of `module`. One that is held twice may be listed twice."""
    found = []
    for _, member in _walk_members(module, stop_at, any_object):
        if type(member) is list:
            found += member
        else:
            found.append(member)
    return found


def named_members(
    module: Module, stop_at: StopAt = _never, any_object: bool = False
) -> Iterator[tuple[str, Any]]:
    """Yield (name, member) for each member of `module`, at the first place it is."""
    seen = set()
    for path, member in _walk_members(module, stop_at, any_object):
        name = path_as_text(path)
        if type(member) is list:
            stem = before_an_index(name)
            named = [(f"{stem}{i}", value) for i, value in enumerate(member)]
        else:
            named = [(name, member)]
        for name, value in named:
            if id(value) not in seen:
                seen.add(id(value))
                yield name, value


def _walk_members(
    module: Module, stop_at: StopAt, any_object: bool
) -> Iterator[tuple[Path, Any]]:
    """Yield (path, member) for each member, or for each list of nothing but Values.

    Such a list, like a neuron's weights, is given whole because that is much faster.
    """

    def is_member(thing: object) -> bool:
        if type(thing) is list:
            return set(map(type, thing)) == {Value}
        return isinstance(thing, Value) or stop_at(thing)

    def children_of(path: Path, thing: Any) -> Children:
        """Give what walk() is to visit next, after this thing."""
        if is_member(thing):
            return []
        if isinstance(thing, Module):
            return [*attributes(thing, empty_base=Module), *items(thing)]
        if isinstance(thing, (type, ModuleType, FunctionType)):
            return []
        if isinstance(thing, Set) and any(isinstance(x, Value | Module) for x in thing):
            raise TypeError(
                f"{path_as_text(path)} is a set, which has no fixed order: "
                "keep parameters in a list"
            )
        if any_object and isinstance(thing, MethodType):
            return [(Attribute("__self__"), thing.__self__)]
        if any_object:
            return [*items(thing), *attributes(thing)]
        return items(thing)

    for path, thing in walk(module, children_of):
        if is_member(thing):
            yield path, thing
