"""playground(): its training must be fit()'s, at every step."""

import copy
import re

import numpy as np
import pandas as pd
import pytest
from helpers import data_of, number, press, text
from playwright.sync_api import expect
from pytest import approx

from tinygrad_nn import Value, datasets, fit, grad, losses, nn, optim, playground, predict
from tinygrad_nn.interactive import replay


def go(app, step, more=0):
    """Train to step + more, however many requests that takes."""
    reply = app.answer({"do": "go", "step": step, "more": more})
    while reply["step"] < step + more and not reply["stopped"]:
        reply = app.answer({"do": "go", "more": step + more - reply["step"]})
    return reply


def repeated(code):
    exec(code, scope := {})
    return scope


@pytest.mark.parametrize("kind", datasets.KINDS)
def test_the_code_that_it_offers_gives_the_same_bits(kind):
    app = playground(data=kind, layers="3, 2", optimizer="Adam", lr=0.02, l2=0.01, batch_size=50)
    reply = go(app, 0, 9)
    assert data_of(repeated(reply["code"])["model"]) == data_of(app.model)


def test_the_pages_own_classes_suit_a_hinge_loss():
    app = playground(loss=losses.hinge)
    assert data_of(repeated(go(app, 0, 12)["code"])["model"]) == data_of(app.model)


def test_scrubbing_back_replays_exactly_from_few_checkpoints(monkeypatch):
    monkeypatch.setattr(replay, "MOST_CHECKPOINTS", 4)
    model, (X, y) = nn.MLP(2, [2, 1], "tanh", seed=1), datasets.make("xor", 10)
    twin, app = (
        copy.deepcopy(model),
        playground(model, X, y, optimizer="Adam", batch_size=4, seed=5),
    )
    seen = [go(app, step, 1)["weights"] for step in range(45)]
    assert [go(app, step + 1)["weights"] for step in (43, 0, 17, 18, 3)] == [
        seen[i] for i in (43, 0, 17, 18, 3)
    ]
    app.answer({"do": "backward", "row": 1})
    go(app, 45)
    app.answer({"do": "backward", "row": 1})
    fit(twin, X, y, optimizer=optim.Adam(twin.parameters(), 0.03), epochs=15, batch_size=4, seed=5)
    assert data_of(model) == data_of(twin) and len(app._run._checkpoints) <= 4


@pytest.mark.parametrize(
    "settings, words",
    [
        ({"activation": "relu", "lr": 3, "optimizer": "Adam"}, r"L0.n\d.* dead: off for every row"),
        ({"activation": "sigmoid", "lr": 10, "optimizer": "Adam"}, r"L0.n\d.* saturated"),
        ({"data": "curve", "lr": 1}, "rate is too high"),
        ({"data": "curve", "lr": 1e6}, "diverged.*Lower the rate"),
    ],
)
def test_trouble_is_said_in_words(settings, words):
    app = playground(**settings)
    assert go(app, 0)["troubles"] == [] and re.search(words, " ".join(go(app, 0, 40)["troubles"]))
    assert go(app, 1)["losses"]


def test_a_refused_setting_and_weights_from_outside_are_not_lost():
    model, (X, y) = nn.MLP(2, [2, 1], seed=1), datasets.make("xor", 10)
    app = playground(model, X, y)
    go(app, 0, 3)
    trained = data_of(model)
    for settings in ({"lr": -1}, {"optimizer": "eval"}, {"batch_size": None}):
        assert "must be" in app.answer({"do": "start", "settings": settings})["error"]
    assert data_of(model) == trained and app.answer({"do": "open"})["step"] == 3
    model.parameters()[0].data = 9
    assert "changed from outside" in app.answer({"do": "go", "more": 1})["error"]
    assert app.answer({"do": "start", "settings": {}})["step"] == 0 and data_of(model) == [
        9,
        *trained[1:],
    ]


@pytest.mark.parametrize(
    "options, message",
    [
        ({"layers": "17"}, "1 to 16 neurons"),
        ({"layers": "2 2 2 2 2"}, "up to 4"),
        ({"model": nn.MLP(2, [2000, 1])}, "5,000 parameters"),
        ({"model": nn.MLP(3, [1])}, "expected 3 inputs"),
        ({"X": [[1]]}, "both X and y"),
        ({"rate": 1}, "unknown setting rate"),
    ],
)
def test_limits_and_mistakes(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        playground(**options)


def test_from_play_to_one_weights_update(serve, visit):
    app = playground()
    page = visit(serve(app).address)
    expect(page.locator("#clock b")).to_have_text("step 0")
    page.fill("[name=layers]", "3")
    page.select_option("[name=activation]", "sigmoid")
    page.click("text=rings")
    expect(page.locator("#code")).to_contain_text(
        '"rings", noise=0.05)\nmodel = nn.MLP(2, [3, 1], "sigmoid"'
    )
    page.click("#train")
    expect(page.locator("#history")).to_have_attribute("max", re.compile(r"^([3-9]\d|\d{3,})$"))
    page.click("#train")
    page.locator("#history").fill("24")
    expect(page.locator("#clock b")).to_have_text("step 24")
    scope = repeated(page.text_content("#code"))
    model, X, y = scope["model"], scope["X"], scope["y"]
    loss = np.mean(
        [losses.binary_cross_entropy(z, t) for z, t in zip(predict(model, X), y, strict=True)]
    )
    assert (
        f"Training loss {loss:#.4g}" in text(page, "#losses") and page.locator(".tile").count() == 6
    )

    page.locator("[data-row='119']").click()
    expect(page.locator("#count")).to_have_text("0 / 8")
    press(page, "End")
    w = model.layers[0].neurons[1].w[0]
    [slope] = grad(losses.binary_cross_entropy(model(X[119]), y[119]), [w])
    page.fill("#search", w.label)
    press(page, "Enter")
    assert number(text(page, ".sum").split()[-1]) == approx(slope, rel=1e-3)
    alone, real = (
        number(line.split()[-1]) for line in page.locator("#update .equation").all_text_contents()
    )
    assert alone == approx(w.data - 0.5 * slope, rel=1e-5)
    with page.expect_download() as download:
        page.click("#download")
    assert "w − lr · grad" in download.value.path().read_text("utf-8")

    page.click("#to-training")
    page.click("#one-step")
    expect(page.locator("#clock b")).to_have_text("step 25")
    title = page.locator("#network title", has_text=w.label).text_content()
    assert float(title.split()[2].rstrip(",")) == approx(real, rel=1e-3)
    page.reload()
    expect(page.locator("#clock b")).to_have_text("step 25")


def zeroed(model):
    for p in model.parameters():
        p.data = 0
    return model


class Line(nn.Module):
    def __init__(self):
        self.slope = Value(0.1)

    def forward(self, x):
        return self.slope * x[0]


class Skip(nn.Module):
    def __init__(self):
        self.a, self.b = nn.Layer(1, 2, "tanh", seed=0), nn.Layer(2, 2, "tanh", seed=1)
        self.c = nn.Layer(2, 1, "linear", seed=2)

    def forward(self, x):
        h = self.a(x)
        return self.c([u + v for u, v in zip(h, self.b(h), strict=True)])[0]


def test_a_sum_with_a_skip_is_not_shown_as_the_layer_before():
    columns = playground(Skip(), [1, 2], [1, 2]).answer({"do": "open"})["setUp"]["columns"]
    assert [column["title"] for column in columns] == ["input", "a", "b", "computed", "c"]


@pytest.mark.parametrize(
    "arguments",
    [
        (Line(), [1, 2, 3], [2, 4, 6]),
        (Skip(), [1, 2, 3], [2, 4, 6]),
        (None, pd.DataFrame(np.eye(3), columns=["<b>", "b", "c"]), [0, 1, 2], losses.cross_entropy),
        (None, [[0, 0], [1, 1], [0, 1]], [0, 1, 2], losses.cross_entropy),
        (zeroed(nn.MLP(2, [20, 2])), [[0, 0], [1, 1]], [[0, 1], [1, 1]]),
    ],
    ids=["no neurons", "a skip", "three inputs", "three classes", "two targets"],
)
def test_a_users_own_model_data_and_loss(serve, visit, arguments):
    page = visit(serve(playground(*arguments)).address)
    expect(page.locator("#clock b")).to_have_text("step 0")
    before = text(page, "#losses")
    page.click("#one-step")
    expect(page.locator("#clock b")).to_have_text("step 1")
    assert text(page, "#losses") != before and not page.is_visible("#data-sets")
    page.click("#open-row")
    expect(page.locator("#phase")).to_have_text("Start")
