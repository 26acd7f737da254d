"""The label that a parameter gets from where its model keeps it, such as "L0.n1.w0"."""

from typing import Any, Self

from tinygrad_nn.nn.containers import Attribute, Path

_SHORT_NAMES = {"layers": "L", "neurons": "n"}


class PathLabel(str):
    """A label that a model gave, not the user, and that a larger model may replace.

    So a neuron's "w0" becomes "n1.w0" in a layer, and "L0.n1.w0" in an MLP. All the
    labels of one model have the same `owner`, which lets the views tell two apart.
    """

    __slots__ = ("owner",)
    owner: object

    def __new__(cls, text: str, owner: object = "some model") -> Self:
        label = str.__new__(cls, text)
        label.owner = owner
        return label

    def __reduce__(self) -> tuple[Any, ...]:
        """Tell pickle how to make this label again."""
        return PathLabel, (str(self), self.owner)


def owner_of(x: object) -> object:
    """Give a token for the model that labelled this Value, or None if none did."""
    label = getattr(x, "label", None)
    if isinstance(label, PathLabel):
        return label.owner
    return None


def path_as_text(path: Path) -> str:
    """Give the path of layers[0].neurons[1].w as "L0.n1.w"."""
    text = ""
    for entry in path:
        if isinstance(entry, int):
            text = before_an_index(text) + str(entry)
        else:
            name = entry.name if isinstance(entry, Attribute) else entry.key
            name = _SHORT_NAMES.get(name, name)
            text = f"{text}.{name}" if text else f"{name}"
    return text


def before_an_index(text: str) -> str:
    """Give `text` with a dot after any last digit, so that grid[1][2] is not grid12."""
    if text[-1:].isdigit():
        return f"{text}."
    return text
