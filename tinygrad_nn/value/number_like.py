"""How a Value prints and compares like a number, and where it refuses to be one."""

from typing import Any, NoReturn

from tinygrad_nn.ops import is_real
from tinygrad_nn.value.parts import is_inside_a_model

_MOST_INPUTS_SHOWN = 3


class NumberLike:
    """A base of Value. In each method, `self` is a Value."""

    __slots__ = ()  # it adds no fields to those in engine.py

    # Printing

    def __repr__(self: Any) -> str:
        """Give its number and its gradient, and then what tells it from its neighbours.

        A debugger has little room, so the numbers are rounded to six digits.
        """
        fields = [data_and_grad(self)]
        if self.label:
            fields.append(f"label={self.label!r}")
        if self.op is not None:
            fields.append(f"op={self.op.name!r}")
            fields.append(f"inputs=({_inputs_in_brief(self)})")
        return f"Value({', '.join(fields)})"

    def __format__(self: Any, spec: str) -> str:
        """Give the number for f"{x:.3f}", and the whole Value for f"{x}"."""
        if spec:
            return format(self.data, spec)
        return repr(self)

    # Comparing

    def __lt__(self: Any, other: Any) -> bool:
        return bool(self.data < other)

    def __le__(self: Any, other: Any) -> bool:
        return bool(self.data <= other)

    def __gt__(self: Any, other: Any) -> bool:
        return bool(self.data > other)

    def __ge__(self: Any, other: Any) -> bool:
        return bool(self.data >= other)

    def __eq__(self: Any, other: object) -> bool:
        """Compare .data with a plain number.

        Two Values are equal only if they are one object, so that a Value can be a key.
        """
        if is_real(other):
            return bool(self.data == other)
        return NotImplemented

    __hash__ = object.__hash__

    def __bool__(self: Any) -> bool:
        return bool(self.data)

    def conjugate(self) -> Any:
        """Give itself, as any real number does. NumPy's var and std ask for this."""
        return self

    # The first slip: math.exp(x) would give a plain float, and x would get no gradient.

    def __float__(self: Any, *digits: object) -> NoReturn:
        raise TypeError(
            f"turning the Value {self.data:g} into a plain number would cut its graph: "
            "write x.exp() in place of math.exp(x), and so on, or x.data for the bare "
            "number"
        )

    __int__ = __float__
    __round__ = __float__
    __trunc__ = __float__

    # The second slip: `p -= lr * p.grad` would make a new node, and train nothing.

    def __iadd__(self, other: object) -> Any:
        return self._refuse_lost_update("+", other)

    def __isub__(self, other: object) -> Any:
        return self._refuse_lost_update("-", other)

    def __imul__(self, other: object) -> Any:
        return self._refuse_lost_update("*", other)

    def __itruediv__(self, other: object) -> Any:
        return self._refuse_lost_update("/", other)

    def _refuse_lost_update(self: Any, sign: str, other: object) -> Any:
        """Raise if this looks like a training step. Else let Python use plain + or -.

        Inside a model, as in `out = self.b; out += x[0]`, a new node is what is meant.
        """
        is_leaf = self.op is None
        if is_leaf and is_real(other) and not is_inside_a_model() and self.grad:
            raise TypeError(
                f"`p {sign}= ...` makes a new Value and leaves this leaf as it was. "
                f"To train it, write p.data {sign}= ...; "
                f"to compute with it, write q = p {sign} ..."
            )
        return NotImplemented


def data_and_grad(node: Any) -> str:
    """Give text such as "data=3.0, grad=0.333333"."""
    return f"data={_rounded(node._data)}, grad={_rounded(node.grad)}"


def _rounded(number: object) -> str:
    return f"{number:.6}" if isinstance(number, float) else str(number)


def _inputs_in_brief(node: Any) -> str:
    """Give a node's first few inputs, each as its label or else as its number."""
    names: list[str] = []
    for input, operand in zip(node.inputs, node.operands, strict=True):
        if len(names) == _MOST_INPUTS_SHOWN:
            names.append("...")
            break
        label = getattr(input, "label", "")  # a constant has none
        names.append(str(label) if label else _rounded(operand))
    return ", ".join(names)
