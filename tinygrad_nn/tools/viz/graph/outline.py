"""The graph as its program ran: a tree of blocks.

Each block is a stretch of the order of its nodes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, takewhile
from typing import Any

from tinygrad_nn.engine import Value
from tinygrad_nn.nn import Layer
from tinygrad_nn.tools.formatting import printable, printable_code, shorten
from tinygrad_nn.tools.recording.program_parts import FunctionCall, Line, Turn
from tinygrad_nn.tools.viz.graph.description import Graph
from tinygrad_nn.tools.viz.graph.network import Layers
from tinygrad_nn.value.parts import Part, outwards

MOST_AT_THE_TOP = 30
MOST_CHILDREN, BUNDLE = 400, 100  # more children are bundled, so many to a block


@dataclass(eq=False)
class Block:
    """One part's nodes.

    With no part, it is loose ops, a bundle of blocks, or the whole graph.
    """

    part: Part | None
    parent: "Block | None"
    start: int
    stop: int = 0
    children: list["Block"] = field(default_factory=list)
    name: str = ""  # what it shares with the other runs of the same code
    file: str = ""  # "model.py" or "cell 2", where a line's number is not enough
    number: int = 1  # which of those runs it is...
    runs: int = 1  # ...of how many
    # What it uses and did not make.
    inputs: dict[Value, None] = field(default_factory=dict)

    @property
    def title(self) -> str:
        if isinstance(self.part, Turn):
            return f"{self.name}, turn {self.number}" if self.runs > 1 else self.name
        is_numbered = self.runs > 1 and not isinstance(self.part, Line)
        return (
            f"{self.name}, call {self.number} of {self.runs}"
            if is_numbered
            else self.name
        )

    @property
    def code(self) -> str:
        """Its source, if it is a line or a turn."""
        text = self.part.statement.text if isinstance(self.part, Line | Turn) else ""
        return printable_code(text, 600)

    @property
    def line(self) -> int:
        return self.part.statement.start[0] if isinstance(self.part, Line | Turn) else 0

    def spellings(self) -> set[str]:
        """Its name, and its title as any view writes it, without commas."""
        names = {
            self.name,
            self.part.name if isinstance(self.part, Line | Turn) else self.name,
        }
        turns = takewhile(lambda b: isinstance(b.part, Turn), reversed(self.path[:-1]))
        numbers = ".".join(
            reversed([str(turn.number) for turn in turns if turn.runs > 1])
        )
        turn = self.number if isinstance(self.part, Turn) else numbers
        runs = [
            "",
            f" turn {turn}",
            f" call {self.number}",
            f" call {self.number} of {self.runs}",
        ]
        return {name.replace(",", "") + run for name in names for run in runs}

    @cached_property
    def path(self) -> list["Block"]:
        """The blocks from the whole graph down to this one, once all are in place."""
        path = [self]
        while path[-1].parent:
            path.append(path[-1].parent)
        return path[::-1]


class Outline:
    """Its nodes are the ops, and the leaves that a tracked line made.

    Other leaves are given.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.nodes = [
            x for x in graph.nodes if x.op or (graph.is_tracked and x.source and x.part)
        ]
        self.place = {node: i for i, node in enumerate(self.nodes)}
        self.whole = Block(None, None, 0, len(self.nodes))
        self.blocks = [self.whole]  # each before its children
        self.block_of: dict[Value, Block] = {}  # the innermost
        self._nest()
        self._bundle()
        self._name()

        self._last_use = {graph.root: len(self.nodes)}
        for i, node in enumerate(self.nodes):
            for x in node.inputs:
                if isinstance(x, Value):
                    self._last_use[x] = i
        for block in reversed(self.blocks):
            block.inputs = self._inputs_of(block)

    def _inputs_of(self, block: Block) -> dict[Value, None]:
        """Give what a block uses and did not make. Its children must have theirs."""
        if len(block.children) == 1:
            return block.children[0].inputs
        used: list[Iterable[Any]] = [child.inputs for child in block.children]
        if not used:
            used = [node.inputs for node in self.nodes_of(block)]
        inputs = dict.fromkeys(chain.from_iterable(used))
        for node in self.nodes_of(block):
            inputs.pop(node, None)
        return {x: None for x in inputs if type(x) is not float}

    def _nest(self) -> None:
        open_blocks, last = [self.whole], None
        for i, node in enumerate(self.nodes):
            if not i or node.part is not last:
                parts = [*filter(_is_shown, outwards(last := node.part))][::-1]
                depth = 0
                for block, part in zip(open_blocks[1:], parts, strict=False):
                    if block.part is not part:
                        break
                    depth += 1
                is_same = (
                    depth == len(parts) == len(open_blocks) - 2
                    and not open_blocks[-1].part
                )
                if not is_same:
                    del open_blocks[depth + 1 :]
                    for each in (*parts[depth:], None):
                        open_blocks.append(block := Block(each, open_blocks[-1], i))
                        open_blocks[-2].children.append(block)
                        self.blocks.append(block)
            open_blocks[-1].stop = i + 1
        for block in reversed(self.blocks):
            if block.children:
                block.stop = block.children[-1].stop
            if len(block.children) == 1 and not block.children[0].part:
                block.children = []  # it has nothing but ops

    def _bundle(self) -> None:
        self.blocks, stack = [], [self.whole]
        while stack:
            self.blocks.append(block := stack.pop())
            while len(children := block.children) > MOST_CHILDREN:
                block.children = []
                for i in range(0, len(children), BUNDLE):
                    some = children[i : i + BUNDLE]
                    block.children.append(
                        Block(None, block, some[0].start, some[-1].stop, some)
                    )
                    for child in some:
                        child.parent = block.children[-1]
            stack += reversed(block.children)
            if not block.children:
                self.block_of |= dict.fromkeys(self.nodes_of(block), block)

    def _name(self) -> None:
        runs: dict[object, list[Block]] = defaultdict(list)
        files = {b.part.statement.file for b in self.blocks if isinstance(b.part, Line)}
        for block in self.blocks:
            if part := block.part:
                name = (
                    part.name
                    if part.module is None
                    else self.graph.names.module(part.module)
                )
                block.name = shorten(printable(name), 60)
                key: object = block.name if part.module is None else id(part.module)
                if isinstance(part, Line | Turn):
                    key = (
                        part.statement,
                        part.parent if isinstance(part, Turn) else None,
                    )
                    file = part.statement.file
                    if len(files) > 1 or ", cell " in file:
                        block.file = printable(file.rpartition(", ")[2])
                        block.name = f"{block.file} {block.name}"
                runs[type(part), key].append(block)
            elif not block.children:
                block.name = self.summary(block)
        for blocks in runs.values():
            for k, block in enumerate(blocks, 1):
                block.number, block.runs = k, len(blocks)
                # A turn may have made nothing that is used.
                if isinstance(block.part, Turn):
                    block.number = block.part.number
        for block in reversed(self.blocks[1:]):
            if not block.part and block.children:
                block.name = f"{block.children[0].title} … {block.children[-1].title}"

    def nodes_of(self, block: Block) -> list[Value]:
        return self.nodes[block.start : block.stop]

    def path_to_the_mark(self) -> list[Block]:
        """The blocks that hold the marked step, if any, the outermost first."""
        mark = self.graph.overlay.mark
        return (
            self.block_of[mark.node].path if mark and mark.node in self.block_of else []
        )

    def results(self, block: Block) -> list[Value]:
        """Its nodes that are used after it."""
        return [x for x in self.nodes_of(block) if self._last_use[x] >= block.stop]

    def summary(self, block: Block) -> str:
        """Its ops in brief, as in "8 add, 8 tanh"."""
        words = {
            "+": "add",
            "-": "subtract",
            "*": "multiply",
            "/": "divide",
            "**": "power",
        }
        counts = Counter(x.op.name if x.op else "new" for x in self.nodes_of(block))
        each = [
            f"{words.get(op, op)}{f' ×{n:,}' if n > 1 else ''}"
            for op, n in counts.items()
        ]
        return shorten(printable(", ".join(each)), 60)

    def chain(self, block: Block) -> Layers:
        """The chain of layers that a Module's call is, if it is one."""
        if not block.part or block.part.module is None or self.graph.overlay.mark:
            return []  # circles would hide a marked edge
        return self.graph.network.chain_of(self.nodes_of(block))

    def inside(self, block: Block) -> Block:
        """Where stepping into a block leads.

        That is past each call that is all that its caller does.
        """
        while len(block.children) == 1 and not self.chain(block):
            if isinstance(block.children[0].part, Line | Turn):
                break
            [block] = block.children
        return block

    def top(self) -> Block:
        """The outermost block that does more than one thing."""
        block = self.whole
        while len(block.children) == 1 and block.children[0].children:
            if self.chain(block.children[0]):
                break
            [block] = block.children
        return block

    def models(self) -> list[Block]:
        """The calls of the user's own Modules that the top level has room to open."""
        top, opened = self.top(), []
        room, queue = MOST_AT_THE_TOP - len(top.children), list(top.children)
        for block in queue:  # the list grows as we go
            module = block.part and block.part.module
            is_own = (
                module is not None
                and not isinstance(module, Layer)
                and not self.chain(block)
            )
            if is_own and 0 < len(block.children) <= room + 1:
                room -= len(block.children) - 1
                opened.append(block)
                queue += block.children
        return opened

    def find(self, title: str, row: int = 0) -> Block:
        """Find a block by a name such as "attention", "line 7" or "attention, call 2".

        `row` picks a run.
        """
        wanted = " ".join(str(title).replace(",", " ").split())
        blocks = [block for block in self.blocks if block.part]
        found = [block for block in blocks if wanted in block.spellings()]
        if not found:
            known = shorten(
                ", ".join(dict.fromkeys(block.name for block in blocks)), 300
            )
            raise ValueError(
                f"no part is called {title!r}; there are: {known or 'none'}"
            )
        if row not in range(len(found)):
            raise ValueError(f"row= must be from 0 to {len(found) - 1}, got {row!r}")
        return found[row]


def _is_shown(part: Part) -> bool:
    """One call of a Module or of a group's function may be several parts.

    The first is enough.
    """
    outer = part.parent
    if isinstance(part, FunctionCall):
        return not outer or (outer.module is None and outer.name != part.name)
    return not outer or part.module is None or part.module is not outer.module
