"""One level of the outline, as every view shows it.

That is its blocks, what they make and what they use.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from tinygrad_nn.engine import Value
from tinygrad_nn.nn.labels import owner_of
from tinygrad_nn.tools.recording.program_parts import Line, Turn
from tinygrad_nn.tools.recording.variables import Array, Index
from tinygrad_nn.tools.viz.graph.outline import Block, Outline

MOST_IN_TURNS = 150  # blocks; a loop with more shows one for each turn
MOST_GIVEN = 8


class Level:
    """`uses` numbers the `given` arrays first, and then the blocks.

    A block's `reads` are a Module's weights, and leaves from outside that no other
    block takes. A tracked program's top level has none: its weights are given, as no
    other level shows them.
    """

    def __init__(self, outline: Outline, block: Block | None = None) -> None:
        """By default it is the top level."""
        is_open = set() if block else set(outline.models())
        gives_all = not block and outline.graph.is_tracked
        self.outline, self._names = outline, outline.graph.names
        self.block = block = block or outline.top()
        turns = {
            b
            for b in _flat(block, set(), all_turns=True)
            for b in b.path()
            if _is_turn(b)
        }
        self.blocks = _flat(block, is_open | turns)
        if len(_flat(block, turns)) > MOST_IN_TURNS:
            self.blocks = _flat(
                block, is_open | {b for b in turns if len(b.children) == 1}
            )

        starts = [each.start for each in self.blocks]
        users: dict[Value, list[int]] = defaultdict(list)
        for k, each in enumerate(self.blocks):
            for x in each.inputs:
                users[x].append(k)
        outside = [x for x in users if outline.place.get(x, -1) < block.start]
        self.given: list[Array[Value]] = []
        self.reads: list[list[Array[Value]]] = [[] for _ in self.blocks]
        for array in self._grouped(
            sorted(outside, key=lambda x: x.serial), "inputs", gives_all
        ):
            values = array.items.values()
            if gives_all or any(
                x.op or (users[x][1:] and not owner_of(x)) for x in values
            ):
                self.given.append(array)
                continue
            taken: dict[int, dict[Index, Value]] = defaultdict(dict)
            for index, x in array.items.items():
                for k in users[x]:
                    taken[k][index] = x
            for k, items in taken.items():
                self.reads[k].append(replace(array, items=items))
        if len(self.given) > MOST_GIVEN:
            rest = [
                x
                for array in self.given[MOST_GIVEN - 1 :]
                for x in array.items.values()
            ]
            self.given[MOST_GIVEN - 1 :] = [_in_a_row("other inputs", rest)]

        number = {
            x: i for i, array in enumerate(self.given) for x in array.items.values()
        }
        for x in users.keys() - outside:
            number[x] = len(self.given) + bisect_right(starts, outline.place[x]) - 1
        self.uses = [
            sorted({number[x] for x in b.inputs if x in number}) for b in self.blocks
        ]

    def made(self, block: Block) -> list[Array[Value]]:
        """The variables that a block set, and then its other results."""
        arrays = self._names.set_by[block.part] if isinstance(block.part, Line) else []
        named = {x for array in arrays for x in array.items.values()}
        others = [x for x in self.outline.results(block) if x not in named]
        return _summed_up_by_layer([*arrays, *self._grouped(others, "")])

    def _grouped(
        self, nodes: Sequence[Value], nameless: str, by_layer: bool = False
    ) -> list[Array[Value]]:
        """By the variable that holds them."""
        by_name: dict[tuple[str, str], Array[Value]] = {}
        loose: dict[str, list[Value]] = defaultdict(list)
        for x in nodes:
            layer = ""
            if by_layer and x.op is None and x in self._names.home:
                layer = _layer_of(self._names.home[x][0])
            if layer or owner_of(x):
                loose[layer or "weights"].append(x)
            elif x in self._names.home:
                home, index = self._names.home[x]
                empty = Array[Value](home.name, {}, run=home.run)
                by_name.setdefault((home.name, home.run), empty).items[index] = x
            else:
                loose[nameless].append(x)
        found = list(by_name.values())
        for name, xs in loose.items():
            if len(xs) == 1 or (
                name == nameless and len(xs) <= 3 and all(x.label for x in xs)
            ):
                found += [Array(self.outline.graph.name(x), {(): x}) for x in xs]
            else:
                found.append(_in_a_row(name, xs))
        return found

    def turns(self, block: Block) -> list[Block]:
        """The turns in this level that it is in, the outermost first.

        A lone turn is no turn.
        """
        path = block.path()[len(self.block.path()) : -1]
        return [each for each in path if _is_turn(each) and each.runs > 1]

    def title(self, block: Block) -> str:
        numbers = ".".join(str(turn.number) for turn in self.turns(block))
        return f"{block.title}, turn {numbers}" if numbers else block.title


def _layer_of(array: Array[Value]) -> str:
    """Give the name under which to sum up weights: their layer's, or their model's."""
    return array.layer or array.model


def _summed_up_by_layer(arrays: list[Array[Value]]) -> list[Array[Value]]:
    """Give the arrays, with one in place of all the weights of each layer."""
    groups: dict[object, list[Array[Value]]] = defaultdict(list)
    for array in arrays:
        groups[_layer_of(array) or array].append(array)
    summed = []
    for layer, own in groups.items():
        values = [x for array in own for x in array.items.values()]
        is_weights = len(values) > 1 and not any(x.op for x in values)
        if isinstance(layer, str) and is_weights:
            summed.append(_in_a_row(layer, values))
        else:
            summed += own
    return summed


def _is_turn(block: Block) -> bool:
    return isinstance(block.part, Turn)


def _flat(block: Block, opened: set[Block], all_turns: bool = False) -> list[Block]:
    found, stack = [], block.children[::-1] or [block]
    while stack:
        each = stack.pop()
        if each.children and (each in opened or (all_turns and _is_turn(each))):
            stack += reversed(each.children)
        else:
            found.append(each)
    return found


def _in_a_row(name: str, nodes: list[Value]) -> Array[Value]:
    """Values that are in no one variable, so that their indices mean nothing."""
    return Array(name, {(i,): x for i, x in enumerate(nodes)}, is_loose=True)
