"""A picture adds up, or says what it leaves out."""

import pytest
from helpers import svg_texts

from tinygrad_nn import Value, dot, draw, group, nn, softmax
from tinygrad_nn.tools.viz.pictures.style import NEGATIVE, POSITIVE


def shortfalls(picture):
    return sorted(text for text in svg_texts(picture) if text.startswith("its arrows"))


def two_rows():
    w = Value(1, "w")
    with group("row 0"):
        p = w * 5
    with group("row 1"):
        q = w * 7
    loss = 2 * p - 3 * q
    loss.backward()
    return loss


@pytest.mark.parametrize("options", [{}, {"fold": False}, {"depth": 5}])
def test_a_use_outside_the_picture_is_marked(options):
    assert shortfalls(draw(two_rows(), **options)) == []
    picture = draw(two_rows(), open="row 0", **options)
    assert "grad −11" in svg_texts(picture)
    assert shortfalls(picture) == ["its arrows bring 10"]


def test_shares_that_cancel_are_no_shortfall():
    shift = Value(0.3, "shift")
    for k in range(10):
        scores = [shift + 0.1 * k * i for i in range(4)]
        loss = dot(softmax(scores), [1, 2, 3, 5])
        shift.grad = 0
        loss.backward()
        assert "its arrows" not in draw(loss, locals()).source


def test_an_inner_values_arrows_are_of_the_pass_that_ran():
    h = Value(0.5) * Value(2)
    (-h).backward()
    lines = [line for line in draw(h).source.splitlines() if " -> " in line]
    assert all(NEGATIVE in line and POSITIVE not in line for line in lines) and lines
    assert "this pass" not in draw(h).source


def test_what_follows_the_last_layer_is_named_or_drawn():
    layer = nn.Layer(1, 3, seed=0)
    gain = Value(2)

    def picture(**options):
        scaled = [gain * y for y in layer([1])]
        loss = dot(scaled, [1, 2, 3])
        return draw(loss, {"gain": gain, "scaled": scaled}, **options)

    assert "Folded into loss: scaled. loss also takes gain." in svg_texts(picture())
    assert {"gain", "scaled[0]"} <= set(svg_texts(picture(highlight=gain)))
    outputs = layer([1])
    with group("decoder"):
        y = dot(outputs, [gain] * 3).tanh()
    assert "decoder" in svg_texts(draw(y))


def test_an_activation_outside_a_layer_is_not_also_said_to_be_inside():
    y = nn.MLP(2, [2, 1], "tanh", seed=0)([1, -0.5])
    with group("head"):
        p = y.sigmoid()
    texts = svg_texts(draw(-p.log(), {"p": p}))
    assert "2 tanh neurons, 1 linear neuron" in texts


def test_both_halves_of_a_siamese_pair_get_their_frames():
    encoder = nn.Layer(1, 2, "tanh", seed=0)
    with group("left"):
        a = encoder([1])
    with group("right"):
        b = encoder([2])
    assert {"left", "right"} <= set(svg_texts(draw(dot(a, b))))


def test_circles_give_way_if_they_would_hide_a_highlighted_path():
    layer = nn.Layer(1, 2, "tanh", seed=0)
    a, b = Value(1, "a"), Value(2, "b")
    w = layer.parameters()[0]
    loss = dot(layer([a]), layer([b]))

    def has_circles(root, **options):
        return "shape=circle" in draw(root, **options).source

    assert has_circles(loss, highlight=[a, w]) and has_circles(loss, highlight=b, row=1)
    assert not has_circles(loss, highlight=b)
    assert not has_circles(loss + w**2, highlight=w)


def test_a_large_batch_stays_folded():
    layer = nn.Layer(1, 2, "tanh", seed=0)
    xs = [Value(i / 60) for i in range(60)]
    loss = 0
    for x in xs:
        with group("row"):
            loss += sum(layer([x]))
    assert "shape=circle" in draw(loss).source
    assert draw(loss, highlight=xs[7]).source.count(" -> ") < 2 * len(xs)


def test_the_marks_of_two_passes_are_explained():
    h = Value(0.5).tanh()
    outputs = [2 * h, 3 * h]
    outputs[0].backward()
    assert "all passes" not in draw(outputs).source
    outputs[1].backward()
    assert "all passes" in draw(outputs, show=["grad"]).source
