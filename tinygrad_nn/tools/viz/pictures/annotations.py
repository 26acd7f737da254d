"""What a still picture says of the gradients.

It shows those in .grad, those after k steps, or blanks.
"""

import math
import textwrap
from contextlib import suppress

from tinygrad_nn.engine import Value
from tinygrad_nn.ops import NumericError
from tinygrad_nn.tools.viz.graph.description import Edge, Graph
from tinygrad_nn.tools.viz.graph.equations import Equations
from tinygrad_nn.tools.viz.graph.marked_step import marked_step
from tinygrad_nn.tools.viz.pictures.style import (
    ACTIVE,
    FAINT_INK,
    MARKED,
    key_line,
    sign_colour,
    styled,
)

BLANK = "_______"


def _wrapped(*paragraphs: str) -> list[str]:
    return [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, 90)]


class Annotations:
    def __init__(self, graph: Graph, step: int | None, answers: bool) -> None:
        self.graph, self.equations, self.step, self.answers = (
            graph,
            Equations(graph),
            step,
            answers,
        )
        self.active: Edge | None = None
        self._done: list[Edge] = []
        self._this_pass: dict[Value, float] = {}
        # backward() sets the root's gradient to 1. Until then a 0 means "not computed".
        self._reads_grad = step is None and not graph.overlay.ignores_grad
        self.differentiated = answers and (not self._reads_grad or graph.root.grad != 0)
        if step is not None:
            if not answers or step not in range(len(graph.edges) + 1):
                raise ValueError(
                    f"step= must be from 0 to {len(graph.edges)}, "
                    f"with the answers shown, got {step!r}"
                )
            self._done = graph.edges[:step]
            self.active = self._done[-1] if step else None
        elif self.differentiated:
            # A graph that fails here is just the one that a user needs to see.
            with suppress(NumericError):
                self._done = graph.edges
        if self._done or step == 0:
            self._this_pass = {graph.root: 1.0} | {
                edge.input: edge.total for edge in self._done
            }
        self.flows = {
            (edge.node, edge.position): edge.contribution for edge in self._done
        }

    def shown(self, node: Value) -> float:
        """The gradient that the picture gives a node; 0 if none."""
        if not self.answers:
            return 0.0
        return node.grad if self._reads_grad else self._this_pass.get(node, 0.0)

    def gradient(self, node: Value, size: float = 12, word: str = "grad") -> list[str]:
        """The lines that show a node's gradient."""
        if not self.answers:
            return [styled(f"{word} {BLANK}", FAINT_INK, size)]
        expected, number = self._this_pass.get(node), self.graph.text.number
        found = node.grad if self._reads_grad else expected
        if found is None or not (found or self.differentiated):
            return [styled(f"{word} –", FAINT_INK, size)]
        lines = [
            styled(
                f"{word} {number(found)}",
                sign_colour(found) if found else FAINT_INK,
                size,
            )
        ]
        if expected is not None and not math.isclose(found, expected, rel_tol=1e-12):
            lines.append(styled(f"this pass gave {number(expected)}", FAINT_INK, 10))
        return lines

    def other_lines(self, nodes: list[Value]) -> list[str]:
        return [
            styled(x, MARKED)
            for x in self.graph.other_lines(nodes)
            if x and self.answers
        ]

    def is_marked(self, node: Value, input: Value | None = None) -> bool:
        """Whether the marked step is that node's or, with an input, its edge's."""
        mark = self.graph.overlay.mark
        return bool(
            mark and mark.node is node and (input is None or mark.input is input)
        )

    def overlay_lines(self) -> list[str]:
        """Give the lines for the overlay's remarks and its marked step."""
        lines = [styled(x, FAINT_INK, 12) for x in _wrapped(*self.graph.notes)]
        if marked := marked_step(self.graph):
            heading, op, sentence, advice = marked.lines()
            lines += [styled(x, MARKED, 14, bold=True) for x in _wrapped(heading)]
            lines += [styled(x, size=13) for x in _wrapped(op, sentence, advice)]
        return lines

    def is_active(self, node: Value, position: int) -> bool:
        return bool(
            self.active
            and self.active.node is node
            and self.active.position == position
        )

    def caption(self, *remarks: str) -> tuple[list[str], float]:
        """The lines under the picture, and a width that is the same for every step."""
        if not self.answers:
            return [
                key_line(
                    "", f"Fill in each gradient of {self.graph.name(self.graph.root)}."
                )
            ], 0
        if self.step is None:
            if self.differentiated:
                return [key_line("gradient", *remarks)], 0
            return [key_line("", "gradients appear after backward()", *remarks)], 0
        lines = [self._equation(edge) for edge in self.graph.edges]
        first, second = (
            lines[self.step - 1]
            if self.step
            else (f"{self.graph.name(self.graph.root)}.grad = 1", "")
        )
        count = styled(f"step {self.step} of {len(lines)}", FAINT_INK, 11)
        width = 8.2 * max((len(line) for pair in lines for line in pair), default=0)
        return [styled(first, ACTIVE, 15), styled(second, ACTIVE, 15), count], width

    def _equation(self, edge: Edge) -> tuple[str, str]:
        sides = self.graph.text.sides(self.equations.backward(edge), "+=")
        return " ".join(sides[:3]).strip(), " ".join(sides[3:]).strip()
