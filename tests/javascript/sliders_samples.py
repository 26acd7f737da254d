"""Real messages between Python and the sliders."""

from app_samples import conversation
from player_samples import data_in

from tinygrad_nn import live
from tinygrad_nn.tools.cli.formula import Formula
from tinygrad_nn.tools.cli.formula_editor import FormulaEditor


def samples():
    app = live(lambda w, x: (w * x).tanh(), w=1, x=2)
    yield data_in(app.html())
    yield from conversation(
        "Sliders",
        app,
        {"do": "descend", "rate": 0.1, "names": ["w"]},
        {"do": "set", "name": "x", "value": 1e200, "typed": True},  # too large to plot
        {"do": "choose", "name": "w"},
        {"do": "tick", "name": "w", "on": False},
        {"do": "rate", "rate": 0.5},
        {"do": "undo"},
        {"do": "reset"},
    )
    # It is large, so its replies are brief.
    large = live(lambda x: sum(x * k for k in range(60)), x=1)
    yield from conversation(
        "Sliders",
        large,
        {"do": "set", "name": "x", "value": 2, "frame": 1, "node": "x"},
    )
    editor = FormulaEditor("a * b", Formula("a * b", ["a=1", "b=2"]), digits=4)
    yield from conversation(
        "Sliders",
        editor,
        *({"do": "formula", "text": x} for x in ("a + b", "a +", "log(a - b)")),
    )
