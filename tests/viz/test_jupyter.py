"""The views in a real JupyterLab."""

import numpy as np
from helpers import press
from playwright.sync_api import expect

from tinygrad_nn import datasets, fit, nn, optim, predict

SETUP = "from tinygrad_nn import *\nx = Value(0.5, 'x')\ny = (x * 3).tanh()\n"
CELLS = [
    SETUP + "player(y)",
    "draw(y)",
    "explain(y)",
    "explain(y, wrt=x).latex",
    "draw_network(nn.MLP(2, [2, 1]))",
    "gradcheck(abs, [1])",
    "print('\\n' * 80)",
]


def test_each_kind_of_output_and_the_players_manners(jupyterlab):
    page = jupyterlab(CELLS, run=True)
    cells, frame = page.locator(".jp-CodeCell"), page.frame_locator("iframe.tinygrad-nn")
    expect(cells.nth(5)).to_contain_text("pass: every derivative agrees")
    for i, selector in [(1, "img"), (3, "mjx-container"), (4, "img")]:
        expect(cells.nth(i).locator(f".jp-OutputArea {selector}").first).to_be_attached()
    assert "Forward pass\n  x " in cells.nth(2).locator(".jp-OutputArea pre").text_content()
    assert not page.locator("mjx-merror").count() and not page.is_visible(".tinygrad-nn-untrusted")

    frame.locator("#graph").click(position={"x": 20, "y": 20})
    press(page, "→ b")  # in the notebook, b would add a cell
    expect(frame.locator("#count")).to_have_text("3 / 6")
    assert cells.count() == len(CELLS)
    top, view = cells.first.bounding_box()["y"], frame.locator("#scene").get_attribute("style")
    page.mouse.wheel(0, 120)
    page.wait_for_function(
        f"document.querySelector('.jp-CodeCell').getBoundingClientRect().y < {top - 50}"
    )
    assert frame.locator("#scene").get_attribute("style") == view

    press(page, "Escape")
    expect(cells.first).to_be_focused()
    press(page, "b")
    expect(cells).to_have_count(len(CELLS) + 1)
    frame.locator("#next").click()
    press(page, "Shift+Enter")
    expect(cells.first.locator(".jp-InputPrompt")).to_have_text(f"[{len(CELLS) + 1}]:")

    expect(frame.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.evaluate(
        "jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab Dark'})"
    )
    expect(frame.locator("body")).to_have_css("background-color", "rgb(18, 22, 28)")


def test_the_live_pages_are_widgets(jupyterlab):
    cells = [
        "from tinygrad_nn import *\nlive(lambda w, x: w * x * x, w=2, x=3)",
        "X, y = datasets.make('xor', 20)\nmodel = nn.MLP(2, [3, 1], seed=0)\nplayground(model, "
        "X, y)",
    ]
    page = jupyterlab(cells, run=True)
    sliders, trainer = (page.frame_locator("iframe.tinygrad-nn").nth(i) for i in (0, 1))
    sliders.get_by_label("x as a number").fill("5")
    expect(sliders.locator(".input-row label")).to_have_text(["w grad 25", "x grad 20"])

    model, (X, y) = nn.MLP(2, [3, 1], seed=0), datasets.make("xor", 20)
    fit(model, X, y, optimizer=optim.SGD(model.parameters(), 0.03), epochs=1, batch_size=10, seed=0)
    expect(trainer.locator("#clock b")).to_have_text("step 0")
    for _ in range(2):
        trainer.locator("#one-step").click()
    loss = np.mean((np.array(predict(model, X)) - y) ** 2)
    expect(trainer.locator("#losses")).to_have_text(f"Training loss {loss:#.4g}")


def test_an_untrusted_notebook_says_what_to_do(jupyterlab):
    page = jupyterlab(CELLS[:3], run=False)
    for i in 0, 1:
        expect(page.locator(".jp-OutputArea").nth(i)).to_contain_text("trust", use_inner_text=True)
    expect(page.locator(".jp-OutputArea").nth(2)).to_contain_text("Backward pass")
    assert not page.locator("iframe.tinygrad-nn").count()
