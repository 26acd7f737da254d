"""Which neurons, layers and rows are found in a graph, and what they are called."""

import copy
import math
import pickle
import re

import pytest
from helpers import Custom, mazur, number, page_data, press, svg_texts
from pytest import approx

from tinygrad_nn import (
    Op,
    Value,
    diagnose,
    dot,
    draw,
    draw_network,
    explain,
    grad,
    losses,
    mean,
    nn,
    ops,
    player,
    playground,
    softmax,
    track_source,
)


def figure(loss, **options):
    scene = page_data(player(loss, **options))["scenes"][0]
    return [
        (c["title"], [scene["units"][i]["name"] for i in c["units"]])
        for c in scene["columns"]
    ]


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


def activated_afterwards(self, x):
    return self.out([z.tanh() for z in self.first(x)])


def attention(self, tokens):
    queries, keys, values = (
        [f([token]) for token in tokens] for f in (self.q, self.k, self.v)
    )
    weights = [softmax(dot(query, key) for key in keys) for query in queries]
    return sum(dot(row, [value[0] for value in values]) for row in weights)


def neuron(nin, activation="tanh", seed=0):
    return nn.Neuron(nin, activation, seed=seed)


MODELS = {
    "mlp": (nn.MLP(2, [2, 1], seed=0), "input 2, L0 2, L1 1, loss 1"),
    "maxout": (nn.MLP(2, [2, 1], "maxout", seed=0), "input 2, L0 2, L1 1, loss 1"),
    "custom": (
        nn.MLP(2, [2, 1], lambda z: z * z.sin(), seed=0),
        "input 2, L0 2, L1 1, loss 1",
    ),
    "neuron": (neuron(2), "input 2, neuron 1, loss 1"),
    "as in PyTorch": (
        Custom(activated_afterwards, first=layer(2, 3, "linear"), out=neuron(3)),
        "input 2, first 3, out 1, loss 1",
    ),
    "twice": (
        Custom(lambda s, x: s.out(s.cell(s.cell(x))), cell=layer(2, 2), out=neuron(2)),
        "input 2, cell 2, cell 2, out 1, loss 1",
    ),
    "tied": (Custom(tied, cell=layer(2, 3)), "input 2, cell 3, loss 1"),
    "branches": (
        Custom(
            lambda s, x: s.gate(x) * s.body(x),
            gate=neuron(2, "sigmoid"),
            body=neuron(2),
        ),
        "input 2, Custom 2, loss 1",
    ),
}
# Each part in its order, with the numbers of those that it uses.
PROGRAMS = {
    "recurrent": (
        Custom(recurrence, cell=layer(2, 1)),
        "cell, call 1 of 2 []; cell, call 2 of 2 [0]",
    ),
    "residual": (
        Custom(residual, first=layer(2, 2), second=layer(2, 2), out=neuron(2)),
        "first []; second [0]; add ×2 [0, 1]; out [2]",
    ),
    "a skip from the input": (
        Custom(
            lambda s, x: s.out([s.first([y := Value(3, "y")])[0] + y]),
            first=layer(1, 1),
            out=neuron(1),
        ),
        "first [0]; add [0, 1]; out [2]",
    ),
    "convolution": (
        Custom(
            lambda s, x: mean([s.kernel([item])[0] for item in x]), kernel=layer(1, 1)
        ),
        "kernel, call 1 of 2 []; kernel, call 2 of 2 []; mean [0, 1]",
    ),
    "attention": (
        Custom(attention, q=layer(1, 2), k=layer(1, 2), v=layer(1, 1)),
        "q, call 1 of 2 []; q, call 2 of 2 []; k, call 1 of 2 []; k, call 2 of 2 []; "
        "v, call 1 of 2 []; v, call 2 of 2 []; dot ×2 [0, 2, 3]; softmax, "
        "call 1 of 2 [6]; "
        "dot ×2 [1, 2, 3]; softmax, call 2 of 2 [8]; dot ×2, add ×2 [4, 5, 7, 9]",
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_model_that_is_no_chain_is_shown_as_it_was_written(name):
    model, expected = PROGRAMS[name]
    (y := model([1, 1])).backward()
    rows = page_data(player(y))["program"]["levels"][0]["rows"]
    assert "; ".join(f"{row['title']} {row['uses']}" for row in rows) == expected
    assert all(row["title"] in explain(y) for row in rows)


def test_a_model_with_no_names_is_drawn_by_its_layers():
    model, _ = PROGRAMS["attention"]
    titles = {"weights of q", "q, 2 calls", "k, 2 calls", "dot", "softmax"}
    assert titles <= set(svg_texts(draw(model([1, 2]))))


def test_a_chain_opens_as_circles_wherever_it_is():
    model = Custom(
        lambda s, x: s.body(x) + s.body(x[::-1]), body=nn.MLP(2, [3, 1], seed=0)
    )
    y = model([1, 2])
    with track_source():
        tracked = losses.squared_error(model.body([1, 2]), 1)
    assert {"L0", "3 relu"} <= {
        text.removeprefix("body.") for text in svg_texts(draw(tracked))
    }
    assert {"body.L0", "This is the inside of body, call 2 of 2."} <= {
        *svg_texts(draw(y, open="body", row=1))
    }
    program = page_data(player(y, open="body", row=1))["program"]
    level, step = program["opened"]
    assert program["levels"][level]["rows"][step]["title"] == "body, call 2 of 2"
    for view in draw, player:
        with pytest.raises(ValueError, match="row= must be from 0 to 1, got 2"):
            view(y, open="body", row=2)
    for root, count in (y, 2), (tracked, 1):
        scenes = [
            scene for scene in page_data(player(root))["scenes"] if "columns" in scene
        ]
        assert [[len(c["units"]) for c in scene["columns"]] for scene in scenes] == [
            [2, 3, 1]
        ] * count
    with pytest.raises(
        ValueError, match=r"no part is called 'head'; there are: Custom, body"
    ):
        draw(y, open="head")


def test_rows_keep_the_programs_order():
    model, total = nn.MLP(1, [2, 1], seed=0), 0
    for x in 3, 3, 5:
        total = model([x]) ** 2 + total
    assert [
        scene["units"][0]["value"] for scene in page_data(player(total))["scenes"]
    ] == [*"335"]


def test_a_weight_in_several_rows_shows_this_use_and_its_total():
    model = nn.MLP(1, [1], seed=0)
    (y := model([2]) + model([5])).backward()
    assert {"this use 5", "total grad 7"} <= set(svg_texts(draw(y, row=1)))


@pytest.mark.parametrize(
    "activation", [lambda z: z.tanh() * 2, Op("t", math.tanh, ops.tanh_derivative)]
)
def test_every_view_has_one_rule_for_a_saturated_neuron(activation):
    model, X = nn.MLP(1, [2, 1], activation, seed=0), [0.1, 0.2]
    model.layers[0].neurons[1].b.data = 20
    assert diagnose(model, X, show=False)[0].saturated == 0.5
    expected = ["", "", "saturated", ""]
    assert playground(model, X, X).answer({"do": "open"})["states"] == expected
    assert [
        u["state"] for u in page_data(player(model([0.1])))["scenes"][0]["units"]
    ] == expected
    for picture in draw(model([0.1])), draw_network(model, [0.1]):
        assert "thick pink ring: saturated" in svg_texts(picture)


@pytest.mark.parametrize(
    "rows", [[[1, 2]], [[1, 2], [1, 2], [3, -1]]], ids=["one row", "three"]
)
@pytest.mark.parametrize("name", MODELS)
def test_a_users_modules_fold_and_every_gradient_arrives(name, rows, show):
    model, expected = MODELS[name]
    weights = model.parameters()
    loss = mean((model(row) - 1) ** 2 for row in rows) + 0.1 * losses.l2(weights)
    assert (
        ", ".join(f"{title} {len(units)}" for title, units in figure(loss)) == expected
    )
    scenes = page_data(made := player(loss))["scenes"]
    assert len(scenes) == len(rows)
    gradients = dict(zip((w.label for w in weights), grad(loss, weights), strict=True))
    for scene in scenes:
        totals, sent = {}, set()
        for frame in scene["frames"]:
            gains = {node: total for node, _, total, _ in frame.get("changes", [])}
            if "input" in frame:
                gains[frame["input"]] = frame["total"]
                sent.add(frame.get("node"))
            assert sent.isdisjoint(gains), "a node passed on an incomplete gradient"
            for node, total in gains.items():
                totals[scene["nodes"][node]["name"]] = number(total)
        assert {name: totals[name] for name in gradients} == approx(gradients, rel=1e-3)
    page = show(made)
    press(page, "End ← ← ↓ ↓ ← ←")
    assert page.locator(".unit.active").count() and draw(loss).pipe()


def test_names_in_the_text_too():
    model = nn.MLP(1, [2, 1], seed=0)
    text = explain((model([Value(3)]) - 1) ** 2)
    assert (
        re.search(r"L0.n1.sum += L0.n1.w0 · x0 \+ L0.n1.b", text)
        and "from loss.grad" in text
    )
    assert "L0.n1[1].sum" in explain(model([1]) + model([2]))


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_each_model_keeps_one_prefix(clone):
    a = nn.MLP(1, [2, 1], "tanh", seed=0)
    b = clone(a)
    for p in b.parameters():
        p.data = 7
    scene = page_data(player(b([a([1])]), fold=False))["scenes"][0]
    leaves = {
        (node["name"][:3], node["value"] == "7")
        for node in scene["nodes"]
        if "leaf" in node
    }
    assert leaves == {("m1.", True), ("m2.", False)}


def test_models_go_by_their_variables_where_those_are_known():
    q, k = layer(1, 1), layer(1, 1)
    text = explain(q([1])[0] * k([2])[0], names=locals(), fold=False)
    assert "q.n0.w0" in text and "k.n0.sum" in text


def test_a_formula_does_not_fold():
    assert (
        "boxes"
        in page_data(player(dot([Value(1), Value(2)], [3, 4]).tanh()))["scenes"][0]
    )


def test_what_is_left_out_is_whole_neurons_and_is_marked():
    model = nn.MLP(200, [100, 3], seed=0)
    loss = losses.cross_entropy(model([1.0] * 200), 0)
    loss.backward()
    texts = svg_texts(draw(loss))
    assert {"182 more", "82 more"} <= set(texts) and any(
        "around=" in text for text in texts
    )
    w = model.layers[0].neurons[50].w[100]
    scene = page_data(player(loss, around=w))["scenes"][0]
    assert (
        w.label in [node["name"] for node in scene["nodes"]]
        and "around=" in scene["note"]
    )
    assert [c["more"] + len(c["units"]) for c in scene["columns"]] == [200, 100, 3, 1]
    deep = nn.MLP(1, [1] * 300, "tanh", seed=0)([1])
    assert (
        "columns before these are left out"
        in page_data(player(deep))["scenes"][0]["note"]
    )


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
    assert "thick pink ring: saturated" in svg_texts(draw(model([0.1])))


def test_mazurs_network_fits_a_slide_with_its_numbers():
    _, error = mazur()
    error.backward()
    picture = draw(error, features=["i1", "i2"])
    expected = {
        "i1",
        "0.05",
        "w5 = 0.4",
        "grad 0.08217",
        "grad 0.0004386",
        "0.7514",
        "b = 0.35",
    }
    assert expected <= set(svg_texts(picture))
    assert "E = 0.5 · ((L1.n0 − 0.01)^2 + (L1.n1 − 0.99)^2) = 0.2984" in svg_texts(
        picture
    )
    width, height = map(
        int, re.search(rb'width="(\d+)pt" height="(\d+)pt"', picture.pipe()).groups()
    )
    assert (
        width <= 1.1 * 960 and height <= 540
    )  # a 16:9 slide, in points; its text is 12 or more
