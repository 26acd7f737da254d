"""How to work someone's class: the lines that make a node, read it and run backward."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tinygrad_nn.engine import Value
from tinygrad_nn.ops import as_result
from tinygrad_nn.tools.formatting import printable, shorten


def short_name(name: str) -> str:
    """Give a class's name as a heading can show it."""
    return shorten(printable(name), 40)


@dataclass(frozen=True)
class Engine:
    """Each line is Python, so a report can show just what was run.

    {y} stands for a node.
    """

    cls: type  # every node is one of these
    # The class, its factory or its backward function, for the lines.
    names: Mapping[str, object]
    leaf: str = "Value({number})"  # it may also take a {label}
    value: str = "{y}.data"
    # This is grads[{y}] if backward returns a dict, and empty if none was found.
    gradient: str = "{y}.grad"
    backward: str = "{y}.backward()"  # empty if none was found
    # Whether these lines have been seen to give a right gradient.
    is_proven: bool = False
    keeps_inner_gradients: bool = True  # PyTorch's way is to keep only the leaves'
    leaf_class: type | None = None  # it may be a subclass of `cls`
    # The attribute or method by which one node passes its gradient to its inputs, when
    # it is called with no argument, such as "_backward". Empty if there is none.
    rule: str = ""
    # Early in the lecture, the program does part of the pass. Then we do that part.
    caller_seeds: bool = False  # it sets the root's gradient to 1
    caller_loops: bool = False  # it also calls `backward`, the rule, on each node

    @property
    def name(self) -> str:
        """The name to call the engine by: its leaves' class's, fit for a heading."""
        return short_name((self.leaf_class or self.cls).__name__)

    @property
    def backward_name(self) -> str:
        return self.backward.partition("(")[0].rpartition(".")[2]

    @property
    def backward_line(self) -> str:
        """The line that runs the pass from y, or the lines if the caller does part."""
        return self.backward_lines("outputs_first(y)")

    def backward_lines(self, nodes: str) -> str:
        """Write the pass from y. If the caller loops, `nodes` is what it loops over."""
        call = self.backward.format(y="y")
        if "grads[" in self.gradient:
            return f"grads = {call}"
        if not self.caller_seeds:
            return call
        if self.caller_loops:
            call = f"for node in {nodes}: {self.backward.format(y='node')}"
        return f"{self.gradient_line('y', 1.0)}\n{call}"

    @cached_property
    def forward_only(self) -> "Engine":
        """The same engine with no backward pass, for a look at its values alone."""
        return replace(self, backward="", gradient="", caller_seeds=False)

    def gradient_line(self, y: str, gradient: float) -> str:
        """The line that sets a node's gradient by hand."""
        return f"{self.gradient.format(y=y)} = {gradient}"

    def __str__(self) -> str:
        leaf = self.leaf.format(number=2.0, label="y")
        lines = [
            f"y = {leaf}",
            self.value,
            *self.backward_line.split("\n"),
            self.gradient,
        ]
        return ", ".join(line.format(y="y") for line in lines if line)

    def make(self, number: float, label: str = "a") -> Any:
        return self._functions["leaf"](number=number, label=label)

    def value_of(self, node: object) -> float:
        return _number(self._functions["value"](node))

    def run_backward(self, root: object) -> object:
        """Run a whole pass, with the caller's part, and give what it returns."""
        if self.caller_seeds:
            exec(self.backward_line, {**self.names, "y": root})
            return None
        return self._functions["backward"](root)

    def set_gradient(self, node: object, gradient: float) -> None:
        exec(self.gradient_line("y", gradient), {"y": node})

    def gradient_of(self, node: object, grads: object = None) -> float:
        """`grads` is what backward returned. A gradient that was never set is 0."""
        if "grads[" in self.gradient:
            found = grads.get(node) if isinstance(grads, Mapping) else None
        else:
            found = self._functions["gradient"](node)
        if isinstance(found, self.cls):  # for higher derivatives
            return self.value_of(found)
        return 0.0 if found is None else _number(found)

    @cached_property
    def _functions(self) -> dict[str, Callable[..., Any]]:
        lines = {
            line: getattr(self, line)
            for line in ("leaf", "value", "gradient", "backward")
        }
        lines["leaf"] = self.leaf.replace('"{label}"', "label")
        return {
            name: eval(
                "lambda y=0, number=0, label=0: "
                f"{line.format(y='y', number='number') or None}",
                dict(self.names),
            )
            for name, line in lines.items()
        }


OURS = Engine(Value, {"Value": Value})


def _number(x: Any) -> float:
    if type(x) is float:
        return x
    if not hasattr(x, "item"):  # NumPy's numbers and arrays of one have it
        with suppress(TypeError):
            return as_result(x)
    with suppress(AttributeError, ValueError, TypeError):
        return as_result(x.item())
    raise TypeError(
        "a value and a gradient must be single numbers, "
        f"but one is a {type(x).__name__}"
    )
