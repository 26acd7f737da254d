"""Real messages between Python and the playground."""

from app_samples import conversation
from player_samples import Gated

from tinygrad_nn import datasets, losses, playground


def samples():
    yield from conversation(
        "Playground",
        playground(layers="2", activation="relu"),
        {"do": "go", "step": 0, "more": 2, "figure": -1},
        {"do": "set", "name": "optimizer", "value": "Adam"},
        {"do": "set", "name": "lr", "value": 10},
        {"do": "go", "more": 5},
        {"do": "lines", "lines": "grads"},
        {"do": "backward", "row": 1},
        {"do": "record"},
        *[{"do": action} for action in ("reset", "undo", "redo")],
    )
    diverging = playground(layers="2", data="curve", activation="linear", lr=1e6)
    yield from conversation("Playground", diverging, *[{"do": "go", "more": 100}] * 3)
    three_classes = playground(
        None,
        [[0, 1, 2], [1, 2, 0], [2, 0, 1]],
        [0, 1, 2],
        losses.cross_entropy,
        layers=[2],
    )
    yield from conversation("Playground", three_classes)
    yield from conversation("Playground", playground(Gated(), *datasets.make("xor", 6)))
