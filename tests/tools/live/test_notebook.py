"""The live pages in a real JupyterLab: with its kernel, without it, and exported."""

import nbformat
import numpy as np
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from tinygrad_nn import datasets, fit, nn, optim, predict

SLIDERS = """
import pathlib, time
from tinygrad_nn import *

def f(w, x):
    if x.data == 77:
        pathlib.Path("is-slow").touch()
        time.sleep(600)
    return w * x * x

page = live(f, w=2, x=3)
page"""
PLAYGROUND = (
    "X, y = datasets.make('xor', 20)\nmodel = nn.MLP(2, [3, 1], seed=0)\n"
    "playground(model, X, y)"
)


def live_frame(page, number):
    page.locator(".answered iframe").nth(number).scroll_into_view_if_needed()
    return page.frame_locator(".answered iframe").nth(number)


def gradients(frame, w, x):
    for name, gradient in ("w", w), ("x", x):
        expect(frame.locator("#inputs")).to_contain_text(f"{name} grad {gradient}")


def kernel(page, method):
    page.evaluate(f"jupyterapp.shell.currentWidget.sessionContext.session.{method}()")


def test_views_agree_and_outlive_an_interrupt_but_not_a_restart(jupyterlab, tmp_path):
    page = jupyterlab([SLIDERS, "page", PLAYGROUND], run=True)
    expect(page.locator(".answered")).to_have_count(3)
    expect(page.locator(".tinygrad-nn-recording:visible")).to_have_count(0)

    model, (X, y) = nn.MLP(2, [3, 1], seed=0), datasets.make("xor", 20)
    fit(
        model,
        X,
        y,
        optimizer=optim.SGD(model.parameters(), 0.03),
        epochs=1,
        batch_size=10,
        seed=0,
    )
    trainer = live_frame(page, 2)
    for step in range(2):
        expect(trainer.locator("#clock b")).to_have_text(f"step {step}")
        trainer.locator("#one-step").click()
    loss = np.mean((np.array(predict(model, X)) - y) ** 2)
    expect(trainer.locator("#losses")).to_contain_text(f"Training loss {loss:#.4g}")

    live_frame(page, 1).get_by_label("x as a number").fill("5")
    first = live_frame(page, 0)
    gradients(first, 25, 20)

    first.get_by_label("x as a number").fill("77")
    notice = first.locator("#notice")
    expect(notice).to_contain_text("Waiting for Python")
    while not (tmp_path / "is-slow").exists():
        page.wait_for_timeout(50)
    kernel(page, "kernel.interrupt")
    expect(notice).to_contain_text("Python was interrupted")
    first.get_by_label("x as a number").fill("4")
    gradients(first, 16, 16)
    expect(notice).to_be_hidden()

    kernel(page, "kernel.restart")
    expect(notice).to_contain_text("The kernel has stopped or restarted")
    page.evaluate("document.querySelector('.jp-WindowedPanel-outer').scrollBy(0, 500)")
    expect(notice).to_be_in_viewport(ratio=1)


def test_the_last_state_outlives_the_kernel(jupyterlab, tmp_path, show):
    def is_recorded(page, result):
        recording = page.locator(".tinygrad-nn-recording")
        expect(recording).to_contain_text("A recording of", use_inner_text=True)
        expect(recording).to_be_visible()
        player = recording.frame_locator("iframe")
        expect(player.locator("h1")).to_contain_text(f"= {result}")
        expect(player.locator(".grad").first).not_to_have_text("grad –")
        player.locator("#back").click()
        expect(player.locator("#next")).to_be_enabled()

    page = jupyterlab([SLIDERS], run=True)
    for x in 5, 19:  # the second time, in a page that has been reloaded
        expect(page.locator(".answered")).to_be_attached()
        live_frame(page, 0).get_by_label("x as a number").fill(str(x))
        expect(
            page.frame_locator(".tinygrad-nn-recording iframe").locator("h1")
        ).to_contain_text(f"= {2 * x * x}")
        if x == 19:
            kernel(page, "shutdown")
            expect(live_frame(page, 0).locator("#notice")).to_contain_text(
                "kernel has stopped"
            )
        page.evaluate("jupyterapp.shell.currentWidget.context.save()")
        page.reload()

    is_recorded(page, 722)
    expect(page.get_by_text("model not found")).to_be_attached()
    expect(page.get_by_text("model not found")).to_be_hidden()

    exporter = HTMLExporter(
        template_name="basic"
    )  # the others fetch scripts from the web
    exported, _ = exporter.from_notebook_node(nbformat.read(tmp_path / "a.ipynb", 4))
    is_recorded(show(exported), 722)
