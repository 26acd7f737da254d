"""What a picture shows, which way it runs, and what it brings out."""

import html
import math
import re
from xml.etree import ElementTree

import pytest
from helpers import number, svg_texts
from micrograd.engine import Value as Micrograd

from tinygrad_nn import Value, draw, group, nn, track_source
from tinygrad_nn.tools.cli import main
from tinygrad_nn.tools.viz.pictures.style import FADED_INK, NEGATIVE, POSITIVE

PATTERNS = {
    "formula": r">= tanh\(|\^2",
    "data": r"data 0.8|>1.5<",
    "grad": r">grad ",
    "slope": r">∂",
    "key": r"solid: |appear after",
}


def unrolled(inputs=(1, -0.5, 2)):
    w = Value(0.8, "w")
    u = Value(0.5, "u")
    h = Value(0.1, "h0")
    for t, x in enumerate(inputs, start=1):
        with group(f"step {t}"):
            h = (w * h + u * x).tanh()
            h.label = f"h{t}"
    h.backward()
    return h, w


def pieces_in(source):
    return {piece for piece, text in PATTERNS.items() if re.search(text, source)}


def faded_titles(picture):
    titles = re.findall(f'{FADED_INK}" point-size="1[34]"><b>(.*?)<', picture.source)
    return set(map(html.unescape, titles))


@pytest.mark.parametrize(
    "show", [[], ["formula"], ["data"], ["grad"], ["slope"], ["grad", "key"]]
)
def test_only_what_is_asked_for_is_shown(show):
    h, _ = unrolled()
    assert pieces_in(draw(h, show=show).source) == set(show)
    loss = nn.MLP(1, [2, 1], seed=0)([Value(1.5)]) ** 2
    loss.backward()
    assert pieces_in(draw(loss, show=show).source) == set(show) - {"slope"}


def test_a_folded_boxs_slopes_and_flows_are_those_of_calculus():
    h, _ = unrolled()
    states = [0.1]
    for x in 1, -0.5, 2:
        states.append(math.tanh(0.8 * states[-1] + 0.5 * x))
    texts = svg_texts(draw(h, show=["slope"]))
    for t, x in enumerate([1, -0.5, 2], start=1):
        for name, factor in ("w", states[t - 1]), ("u", x), (f"h{t - 1}", 0.8):
            shown = texts[texts.index(f"∂h{t}/∂{name}") + 1].removeprefix("= ")
            slope = (1 - states[t] ** 2) * factor
            assert number(shown) == pytest.approx(slope, rel=1e-3)
    [negative] = re.findall(f".* -> .*{NEGATIVE}.*", draw(h).source)
    assert "∂h2/∂u" in negative


def test_a_sign_is_told_by_the_line_as_well_as_by_its_colour():
    model = nn.MLP(2, [6, 1], "tanh", seed=0)
    loss = model([1, -2]) ** 2
    loss.backward()
    for picture in draw(loss), draw(loss, fold=False):
        edges = re.findall(".* -> .*", picture.source)
        assert {"dashed" in x for x in edges if NEGATIVE in x} == {True}
        assert {"dashed" in x for x in edges if POSITIVE in x} == {False}


def test_a_highlight_fades_all_that_does_not_depend_on_it():
    a, b, c = Value(1), Value(2), Value(3)
    weights = [a, b]
    p = a * b
    q = b + c
    y = p * q
    y.backward()
    names = {"weights": weights, "c": c, "p": p, "q": q, "y": y}
    assert faded_titles(draw(y, names, highlight=a)) == {"weights[1]", "c", "q"}
    assert faded_titles(draw(y, names, highlight="q")) >= {"c", "p"}
    for both in "weights", weights, [a, "weights[1]", "p"]:
        assert faded_titles(draw(y, names, highlight=both)) == {"c"}


def test_a_highlight_leaves_out_an_output_that_gave_no_gradient():
    w = Value(1)
    p = w.sin()
    q = w.cos()
    names = {"w": w, "p": p, "q": q}
    assert faded_titles(draw([p, q], names, highlight=w)) == set()
    p.backward()
    assert faded_titles(draw([p, q], names, highlight=w)) == {"q"}


def test_a_highlight_in_a_network():
    model = nn.MLP(1, [2, 1], "tanh", seed=0)
    loss = model([1]) ** 2
    first = model.layers[0].neurons[0]
    for asked in first, first.w[0], "L0.n0.w0":
        assert faded_titles(draw(loss, highlight=asked)) == {"x0", "L0.n1"}


def test_a_highlighted_line_shows_what_goes_back_along_it():
    model = nn.MLP(1, [1, 1], "linear", seed=0)
    first, _, second, _ = model.parameters()
    second.data = -3
    loss = 2 * model([1])
    loss.backward()
    assert "passes back −6" in svg_texts(draw(loss, highlight=first))


def test_a_highlighted_weight_keeps_all_its_arrows():
    h, w = unrolled(range(8))
    assert "reads w, u" in svg_texts(draw(h))
    picture = draw(h, highlight=w, show=["slope"])
    assert {f"∂h{t}/∂w" for t in range(1, 9)} <= set(svg_texts(picture))


def test_several_outputs_show_what_backward_left_in_each():
    x = Value(3, "x")
    square = x * x
    sine = x.sin()
    square.backward()
    texts = svg_texts(draw([square, [sine]], locals()))
    grads = [text for text in texts if text.startswith("grad ")]
    assert {"square", "sine"} <= set(texts) and grads == ["grad 6", "grad 1", "grad 0"]
    assert {"square", "sine"} <= set(svg_texts(draw([square, sine], locals(), depth=0)))
    with pytest.raises(ValueError, match="give one output"):
        draw([square, sine], step=1)


def test_several_outputs_of_another_engine():
    with track_source(Micrograd):
        x = Micrograd(3.0)
        square = x * x
        y = square + x
        y.backward()
    assert "grad 7" in svg_texts(draw([square, y]))


@pytest.mark.parametrize(
    "label, pieces",
    [
        ("h_1", ["h", "1"]),
        ("θ_{t-1}", ["θ", "t-1"]),
        ("loss_2", ["loss", "2"]),
        ("h_{<b>}", ["h", "<b>"]),
        ("learning_rate", ["learning_rate"]),
        ("x_hat", ["x_hat"]),
        ("_1", ["_1"]),
        ("h<sub>1</sub>", ["h<sub>1</sub>"]),
        ("h\x0e1\x0f", ["h\\x0e1\\x0f"]),
    ],
)
def test_a_subscript_is_set_and_all_other_text_stays_text(label, pieces):
    picture = draw(Value(1, label), show=[])
    [text] = ElementTree.fromstring(picture.pipe("svg")).iterfind(".//{*}text")
    assert [piece for piece in text.itertext() if piece != " "] == pieces
    assert len(text.findall("{*}tspan[@dy='3']")) == len(pieces) - 1


def test_a_row_with_subscripts_is_one_text():
    y = Value(2, "w_1") * Value(3, "x_1")
    tree = ElementTree.fromstring(draw(y, show=["formula"]).pipe("svg"))
    rows = ["".join(text.itertext()).strip() for text in tree.iterfind(".//{*}text")]
    assert set(rows) == {"w1", "x1", "v1", "= w1 · x1"}


@pytest.mark.parametrize(
    "options", [{"show": ["grads"]}, {"direction": "up"}, {"highlight": 2.0}]
)
def test_a_wrong_choice_is_named(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))}="):
        draw(Value(1) + 2, **options)


def test_the_command_has_the_same_options(tmp_path, capsys):
    path = tmp_path / "graph.dot"
    formula = ["h = tanh(w*x); y = h + b", "w=0.8", "x=2", "b=1"]
    choices = ["--show", "data,grad", "--direction", "down", "--highlight", "w"]
    assert main([*formula, *choices, "--no-fold", "-o", str(path)]) == 0
    source = path.read_text("utf-8")
    assert pieces_in(source) == {"data", "grad"} and "rankdir=TB" in source
    assert set(re.findall(f'{FADED_INK}" point-size="14"><b>(.)', source)) == {"x", "b"}
    for wrong in ["--show", "none"], ["--show", "grads", "-o", str(path)]:
        with pytest.raises(SystemExit):
            main([*formula, *wrong])
        assert capsys.readouterr().err.startswith("tinygrad-nn: --show ")
