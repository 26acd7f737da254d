"""Which neurons, layers and rows are found in a graph, and what they are called."""

import copy
import pickle
import re

import pytest
from helpers import Custom, mazur, number, page_data, press, svg_texts
from pytest import approx

from tinygrad_nn import Value, dot, draw, explain, grad, losses, mean, nn, player, softmax


def figure(loss, **options):
    scene = page_data(player(loss, **options))["scenes"][0]
    return [(c["title"], [scene["units"][i]["name"] for i in c["units"]]) for c in scene["columns"]]


def recurrence(self, x):
    hidden = [0.0]
    for item in x:
        hidden = self.cell([item, *hidden])
    return hidden[0]


def tied(self, x):
    code = self.cell(x)
    return sum(dot([n.w[i] for n in self.cell.neurons], code) for i in range(2))


def residual(self, x):
    hidden = self.first(x)
    return self.out([a + b for a, b in zip(hidden, self.second(hidden), strict=True)])


def layer(nin, nout, activation="tanh"):
    return nn.Layer(nin, nout, activation, seed=0)


MODELS = {
    "mlp": (nn.MLP(2, [2, 1], seed=0), "input 2, L0 2, L1 1, loss 1"),
    "maxout": (nn.MLP(2, [2, 1], "maxout", seed=0), "input 2, L0 2, L1 1, loss 1"),
    "custom": (nn.MLP(2, [2, 1], lambda z: z * z.sin(), seed=0), "input 2, L0 2, L1 1, loss 1"),
    "neuron": (nn.Neuron(2, "tanh", seed=0), "input 2, neuron 1, loss 1"),
    "recurrent": (Custom(recurrence, cell=layer(2, 1)), "input 2, cell 1, input 1, cell 1, loss 1"),
    "tied": (Custom(tied, cell=layer(2, 3)), "input 2, cell 3, L1 2, loss 1"),
    "residual": (
        Custom(
            residual,
            first=layer(2, 2),
            second=layer(2, 2),
            out=nn.Neuron(2, "tanh", seed=0),
        ),
        "input 2, first 2, second 2, between 2, out 1, loss 1",
    ),
    "convolution": (
        Custom(
            lambda s, x: s.out([mean(s.kernel([item])[0] for item in x)]),
            kernel=layer(1, 1),
            out=nn.Neuron(1, "tanh", seed=0),
        ),
        "input 1, kernel 1, input 1, kernel 1, between 1, out 1, loss 1",
    ),
    "attention": (
        Custom(
            lambda s, x: s.out(softmax(s.scores(x))),
            scores=layer(2, 3),
            out=nn.Neuron(3, "tanh", seed=0),
        ),
        "input 2, scores 3, between 3, out 1, loss 1",
    ),
    "branches": (
        Custom(
            lambda s, x: s.gate(x) * s.body(x),
            gate=nn.Neuron(2, "sigmoid", seed=0),
            body=nn.Neuron(2, "tanh", seed=1),
        ),
        "input 2, gate 1, body 1, loss 1",
    ),
    "by hand": (
        Custom(
            lambda s, x: sum(dot(x, w).tanh() for w in s.W),
            W=[[Value(1), Value(2)], [Value(3), Value(-1)]],
        ),
        "input 2, W 2, loss 1",
    ),
}


@pytest.mark.parametrize("rows", [[[1, 2]], [[1, 2], [1, 2], [3, -1]]], ids=["one row", "three"])
@pytest.mark.parametrize("name", MODELS)
def test_a_users_modules_fold_and_every_gradient_arrives(name, rows, show):
    model, expected = MODELS[name]
    weights = model.parameters()
    loss = mean((model(row) - 1) ** 2 for row in rows) + 0.1 * losses.l2(weights)
    assert ", ".join(f"{title} {len(units)}" for title, units in figure(loss)) == expected
    scenes = page_data(made := player(loss))["scenes"]
    assert len(scenes) == len(rows)
    gradients = dict(zip((w.label for w in weights), grad(loss, weights), strict=True))
    for scene in scenes:
        totals, sent = {}, set()
        for frame in (frame for frame in scene["frames"] if "input" in frame):
            assert frame["input"] not in sent, "a node passed on a gradient that was not complete"
            sent.add(frame.get("node"))
            totals[scene["nodes"][frame["input"]]["name"]] = number(frame["total"])
        assert {name: totals[name] for name in gradients} == approx(gradients, rel=1e-3)
    page = show(made)
    press(page, "End ← ← ↓ ↓ ← ←")
    assert page.locator(".unit.active").count() and draw(loss).pipe()


def test_names_in_the_text_too():
    model = nn.MLP(1, [2, 1], seed=0)
    text = explain((model([Value(3)]) - 1) ** 2)
    assert re.search(r"L0.n1.sum += L0.n1.w0 · x0 \+ L0.n1.b", text) and "from loss.grad" in text
    assert "L0.n1[1].sum" in explain(model([1]) + model([2]))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_each_model_keeps_one_prefix(clone):
    a = nn.MLP(1, [2, 1], "tanh", seed=0)
    b = clone(a)
    for p in b.parameters():
        p.data = 7
    scene = page_data(player(b([a([1])]), fold=False))["scenes"][0]
    leaves = {(node["name"][:3], node["value"] == "7") for node in scene["nodes"] if "leaf" in node}
    assert leaves == {("m1.", True), ("m2.", False)}


def test_a_formula_does_not_fold():
    assert "boxes" in page_data(player(dot([Value(1), Value(2)], [3, 4]).tanh()))["scenes"][0]


def test_what_is_left_out_is_whole_neurons_and_is_marked():
    model = nn.MLP(200, [100, 3], seed=0)
    loss = losses.cross_entropy(model([1.0] * 200), 0)
    loss.backward()
    texts = svg_texts(draw(loss))
    assert {"182 more", "82 more"} <= set(texts) and any("around=" in text for text in texts)
    w = model.layers[0].neurons[50].w[100]
    scene = page_data(player(loss, around=w))["scenes"][0]
    assert w.label in [node["name"] for node in scene["nodes"]] and "around=" in scene["note"]
    assert [c["more"] + len(c["units"]) for c in scene["columns"]] == [200, 100, 3, 1]
    deep = nn.MLP(1, [1] * 300, "tanh", seed=0)([1])
    assert "columns before these are left out" in page_data(player(deep))["scenes"][0]["note"]


def test_rows_beyond_the_page_are_named_and_can_be_asked_for():
    model = nn.MLP(2, [4, 1], seed=0)
    loss = mean(model([i, 1]) ** 2 for i in range(50))
    data = page_data(player(loss, row=30, max_nodes=20))
    assert data["scenes"][0]["row"] == 30 and re.match(
        r"This page holds rows 30 to \d+ of 50", data["note"]
    )
    assert "30" in svg_texts(draw(loss, row=30))
    with pytest.raises(ValueError, match="from 0 to 49"):
        draw(loss, row=50)


def test_saturated_neurons_stand_out():
    model = nn.MLP(1, [2, 1], "sigmoid", seed=0)
    model.layers[0].neurons[1].b.data = 20
    units = page_data(player(model([0.1])))["scenes"][0]["units"]
    assert [unit["state"] for unit in units] == ["", "", "saturated", ""]
    assert "pink: saturated" in svg_texts(draw(model([0.1])))


def test_mazurs_network_fits_a_slide_with_its_numbers():
    _, error = mazur()
    error.backward()
    picture = draw(error, features=["i1", "i2"])
    expected = {"i1", "0.05", "w5 = 0.4", "grad 0.08217", "grad 0.0004386", "0.7514", "b = 0.35"}
    assert expected <= set(svg_texts(picture))
    assert "E = 0.5 · ((L1.n0 − 0.01)^2 + (L1.n1 − 0.99)^2) = 0.2984" in svg_texts(picture)
    width, height = map(
        int, re.search(rb'width="(\d+)pt" height="(\d+)pt"', picture.pipe()).groups()
    )
    assert width <= 1.1 * 960 and height <= 540  # a 16:9 slide, in points; its text is 12 or more
