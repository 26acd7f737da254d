"""The views in a real JupyterLab, and in frames like those of other hosts."""

import html
import re

import nbformat
from helpers import press
from nbclient import NotebookClient
from playwright.sync_api import expect

from tinygrad_nn import Value, live, player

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
    cells, frame = (
        page.locator(".jp-CodeCell"),
        page.frame_locator("iframe.tinygrad-nn"),
    )
    expect(cells.nth(5)).to_contain_text("pass: every derivative agrees")
    for i, selector in [(1, "img"), (3, "mjx-container"), (4, "img")]:
        expect(
            cells.nth(i).locator(f".jp-OutputArea {selector}").first
        ).to_be_attached()
    assert (
        "Forward pass\n  x "
        in cells.nth(2).locator(".jp-OutputArea pre").text_content()
    )
    assert not page.locator("mjx-merror").count()
    expect(page.get_by_text("trust this notebook")).to_be_hidden()

    frame.locator("#graph").click(position={"x": 20, "y": 20})
    press(page, "→ b")  # in the notebook, b would add a cell
    expect(frame.locator("#count")).to_have_text("3 / 6")
    assert cells.count() == len(CELLS)
    top, view = (
        cells.first.bounding_box()["y"],
        frame.locator("#scene").get_attribute("style"),
    )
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
        "jupyterapp.commands.execute('apputils:change-theme', "
        "{theme: 'JupyterLab Dark'})"
    )
    expect(frame.locator("body")).to_have_css("background-color", "rgb(18, 22, 28)")


def test_an_untrusted_notebook_says_what_to_do(jupyterlab):
    page = jupyterlab(CELLS[:3], run=False)
    for i in 0, 1:
        expect(page.locator(".jp-OutputArea").nth(i)).to_contain_text(
            "trust", use_inner_text=True
        )
    expect(page.locator(".jp-OutputArea").nth(2)).to_contain_text("Backward pass")
    assert not page.locator("iframe.tinygrad-nn").count()


def test_the_advice_to_trust_shows_beside_a_trusted_output(show):
    output = player(Value(1) * 2)._repr_html_()
    [advice] = re.findall(
        "<p>.*</p>(?=\\n<style>)", output
    )  # all that the sanitiser leaves
    page = show(f"<div>{output}</div><div>{advice}</div>")
    assert [p.is_visible() for p in page.locator("p").all()] == [False, True]


def test_an_output_works_in_a_page_of_any_charset(show):
    output = player(Value(0.5, "θ") * 2)._repr_html_()
    frame = show(f'<meta charset="windows-1252">{output}').frame_locator("iframe")
    expect(frame.locator("#graph")).to_contain_text("θ")


def test_a_frame_that_follows_its_content_gets_the_whole_player(show):
    """As Colab's does, which starts with almost no height."""
    follow = """<script>new ResizeObserver(() => {
        frameElement.height = document.documentElement.offsetHeight;
    }).observe(document.documentElement)</script>"""
    output = html.escape(f"<!DOCTYPE html>{player(Value(1) * 2)._repr_html_()}{follow}")
    page = show(f'<iframe width="1000" height="30" srcdoc="{output}"></iframe>')
    expect(page.locator("iframe")).to_have_attribute("height", re.compile(r"7[2-9]\d"))
    page.frame_locator("iframe").frame_locator("iframe").locator("#next").click()


def test_marimo_gets_a_bare_frame_that_fits_its_editor(show):
    """It cuts an output off at 578 px, and puts one with a script in a frame of 400."""
    for output in (
        player(Value(1) * 2)._mime_()[1],
        live(lambda x: x, x=1)._display_().frame,
    ):
        page = show(output)
        assert 400 < page.locator("iframe").bounding_box()["height"] <= 578
        assert not page.locator("script").count()


def test_a_diagnosis_shows_once_in_each_cell():
    call = "diagnose(nn.MLP(1, [2, 1]), [1, 2]"
    cells = [f"{SETUP}d = {call}, show=False)", "d", f"d = {call})", "d", f"{call})"]
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    shown = [str(cell.outputs) for cell in NotebookClient(notebook).execute().cells]
    assert [outputs.count("saturated") for outputs in shown] == [0, 1, 1, 1, 1]
