"""Weights and shares go by the user's own names and lines."""

from tinygrad_nn import Value, explain, nn, track_source
from tinygrad_nn.tools.viz.graph.description import Graph

OURS = "from tinygrad_nn import Value\n"


def test_micrograds_weights_are_summed_up_by_layer(run_script):
    text = "from micrograd.nn import MLP\n"
    text += "m = MLP(2, [16, 16, 1])\nloss = m([1.0, 2.0])\nloss.backward()"
    out = " ".join(run_script(text)[1].split())
    for layer, count in enumerate([48, 272, 17]):
        assert f"m.layers[{layer}] {count} numbers" in out
    assert "more" not in out


def test_a_name_is_what_it_holds_at_the_end():
    with track_source():
        a = Value(5.0)
        b = Value(1.0)
        a, b = b, a
        loss = a * 3 + b
    assert Graph(loss).find("a", "wrt") is a


def test_a_share_has_the_line_that_its_row_has(run_script):
    text = "w = Value(2.0)\nh = 1\nfor t in range(2):\n    h = h * w\nh.backward()"
    out = run_script(OURS + text, "--wrt", "w")[1]
    assert "  line 5, turn 1 " in out and "  line 5, turn 2 " in out


def test_a_share_outside_any_part_goes_by_the_variable_that_it_made():
    model = nn.MLP(2, [3, 1], seed=0)
    penalty = sum((p - 0.1) ** 2 for p in model.parameters())
    loss = model([1, 2]) + penalty
    text = explain(loss, names=locals(), wrt=model.parameters()[0], open="")
    assert "\n  penalty " in text
