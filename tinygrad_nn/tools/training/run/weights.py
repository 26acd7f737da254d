"""Find the leaves that a program's variables hold, and name them as the user would."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any

from tinygrad_nn.nn.containers import Children, Path, walk
from tinygrad_nn.tools.recording.user_code import users_frame
from tinygrad_nn.tools.recording.variables import (
    Array,
    as_python,
    contents_of,
    find_arrays,
    of_the_user,
)
from tinygrad_nn.tools.training.run.node_reader import NodeReader

Variables = Sequence[tuple[str, object]]


@dataclass(eq=False, slots=True)
class Weight:
    """A leaf that a variable holds. Only the run can tell whether it is trained."""

    name: str  # as in net.layers[0].neurons[1].w[2]
    group: str  # its layer, or else its list or its variable: net.layers[0]
    variable: str  # net
    is_in_a_layer: bool = False
    is_frozen: bool = False  # the user has chosen not to train it
    repeated_in: str = ""  # a list that holds it several times, as [neuron] * 4 does


def variables_around(frame: FrameType | None) -> Variables:
    """List the variables of the user's running frames, the outermost first."""
    scopes = {}
    frame = users_frame(frame)
    while frame is not None:
        for scope in (frame.f_locals, frame.f_globals):
            scopes.pop(id(scope), None)
            scopes[id(scope)] = scope
        frame = users_frame(frame.f_back)
    return [pair for scope in reversed(scopes.values()) for pair in of_the_user(scope)]


def find_weights(variables: Variables, reader: NodeReader) -> dict[Weight, Any]:
    """Give each leaf in the variables, under the name that says most about it."""

    def leaf_of(thing: object) -> object:
        is_leaf = isinstance(thing, reader.cls) and not reader.inputs(thing)
        return thing if is_leaf else None

    found: dict[int, tuple[Weight, Any]] = {}
    for array in _by_preference(find_arrays(variables, node_of=leaf_of)):
        variable = re.split(r"[.\[]", array.name)[0]
        for index, node in array.items.items():
            if id(node) not in found:
                group = _group_of(array, index)
                is_in_a_layer = bool(array.layer or array.model)
                weight = Weight(array.name_of(index), group, variable, is_in_a_layer)
                found[id(node)] = weight, node
    weights = dict(found.values())
    _note_repeats(weights, variables)
    return weights


def _by_preference(arrays: list[Array[Any]]) -> list[Array[Any]]:
    """Keep the order of the program, but put a flat list of parameters after any model.

    It stays before single Values that come later, such as a loop's `p`.
    """
    last_list = max((i for i, x in enumerate(arrays) if len(x.items) > 1), default=0)

    def is_flat_list(array: Array[Any]) -> bool:
        return "param" in array.name and all(len(index) == 1 for index in array.items)

    return sorted(arrays[: last_list + 1], key=is_flat_list) + arrays[last_list + 1 :]


def _group_of(array: Array[Any], index: tuple[int, ...]) -> str:
    if array.layer:
        return array.layer
    is_in_a_list_of_matrices = len(index) > 2
    return array.name_of(index[:1]) if is_in_a_list_of_matrices else array.name


def _note_repeats(weights: Collection[Weight], variables: Variables) -> None:
    """Mark the weights of a list whose first two entries are one and the same."""

    def children_of(path: Path, thing: object) -> Children:
        return contents_of(thing)

    holders = {weight.variable for weight in weights}
    for name, variable in variables:
        if name not in holders:
            continue
        for path, thing in walk(variable, children_of):
            if type(thing) is list and len(thing) > 1 and thing[0] is thing[1]:
                holder = name + as_python(path)
                for weight in weights:
                    if weight.name.startswith(f"{holder}[0]"):
                        weight.repeated_in = holder


def names_of(chosen: Iterable[Weight], every: Iterable[Weight]) -> list[str]:
    """Name some weights in few words: a group's name stands for most of that group."""
    sizes = Counter(weight.group for weight in every)
    groups: dict[str, list[Weight]] = {}
    for weight in chosen:
        groups.setdefault(weight.group, []).append(weight)
    names = []
    for group, weights in groups.items():
        if 2 * len(weights) > sizes[group]:
            names.append(group)
        else:
            names += [weight.name for weight in weights]
    return names
