"""The player, driven in a real browser."""

import re
import shutil

import pytest
from conftest import lacking
from helpers import AWKWARD_LABELS
from playwright.sync_api import expect, sync_playwright

from tinygrad_nn import Op, Value, mean, nn, player


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or lacking("Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    """Open a page. Afterwards, require that it logged nothing and asked for nothing."""
    complaints, pages = [], []

    def show(html, **options):
        path = tmp_path / "page.html"
        path.write_text(html, encoding="utf-8")
        page = browser.new_page(reduced_motion="reduce", **options)
        page.on("console", complaints.append)
        page.on("pageerror", complaints.append)
        page.on("request", lambda r: r.url == path.as_uri() or complaints.append(r.url))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield show
    for page in pages:
        page.close()
    assert complaints == []


def diamond():
    x = Value(0.5)
    h = x.tanh()
    y = h * x - 2
    return player(y, names=locals())


def box(page, name):
    return page.locator(".node").filter(has=page.get_by_text(name, exact=True))


def text(page, selector):
    return page.locator(selector).text_content().strip()


def test_keys_step_through_both_passes(show):
    page = show(diamond().html)
    assert "data –" in box(page, "h").text_content()
    page.keyboard.press("ArrowRight")
    assert text(page, "#equation") == "h = tanh(x) = tanh(0.5) = 0.4621"
    assert text(page, "#plot figcaption") == "tanh at 0.5: slope 0.7864"
    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    assert text(page, "#equation") == (
        "x.grad += ∂h/∂x · h.grad = (1 − tanh(x)^2) · h.grad = 0.7864 × 0.5 = 0.3932"
    )
    assert page.locator(".edge.active").count() == 1 and page.is_visible("#plot .tangent")
    assert text(page, ".node.active .grad") == "grad 0.8553"
    page.keyboard.press("ArrowLeft")
    assert text(page, ".node.active .grad") == "grad 0.4621" and not page.is_visible("#plot")
    page.keyboard.press("Home")
    assert set(page.locator(".grad").all_text_contents()) == {"grad –"}


def test_scrubbing_and_playing(show):
    page = show(diamond().html)
    page.locator("#scrub").fill("4")
    assert text(page, "#equation") == "y.grad = 1"
    page.keyboard.press("ArrowRight")  # the slider has the focus, and must not step twice
    assert text(page, "#count") == "5 / 9"
    page.locator("#scrub").fill("7")
    page.keyboard.press(" ")
    expect(page.locator("#phase")).to_have_text("Done")
    assert text(page, "#play") == "Play"


def test_a_click_or_enter_lists_the_contributions(show):
    page = show(diamond().html)
    box(page, "x").click()
    assert page.locator("#details li :last-child").all_text_contents() == ["= 0.4621 ", "= 0.3932 "]
    page.keyboard.press("Escape")
    assert not page.is_visible("#details")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert text(page, "#details h2") == "h"


@pytest.mark.parametrize("max_nodes", [500, 40])
def test_the_numbers_are_those_of_backward_even_in_a_part(show, max_nodes):
    model = nn.MLP(2, [8, 1], "tanh", seed=0)
    loss = mean(model([i, -1]) for i in range(4))
    page = show(player(loss, max_nodes=max_nodes).html)
    loss.backward()
    page.keyboard.press("End")
    shown = model.parameters() if max_nodes == 500 else model.layers[1].parameters()
    assert page.is_visible("#note") == (max_nodes == 40)
    for p in shown:
        assert box(page, p.label).locator(".grad").text_content() == f"grad {p.grad:.4g}"
        box(page, p.label).dispatch_event("click")
        assert float(text(page, "#details .sum").split(" = ")[1]) == p.grad
        terms = page.locator("#details li :last-child").all_text_contents()
        assert sum(float(term[2:]) for term in terms) == pytest.approx(p.grad, abs=1e-3)


def test_awkward_labels_stay_text(show):
    y = Op("</script>$x", abs, lambda x: 1)(sum(Value(1, label) for label in AWKWARD_LABELS))
    y.label = "</title><b>"
    page = show(player(y).html)
    assert set(AWKWARD_LABELS) <= set(page.locator(".title").all_text_contents())
    assert text(page, "h1 b") == y.label
    for _ in range(60):
        page.keyboard.press("ArrowRight")
    assert page.locator("img, b b").count() == 0 and page.locator("script").count() == 2


def test_pan_zoom_and_follow_at_phone_width(show):
    page = show(
        player(nn.MLP(2, [16, 16, 1], seed=0)([1, 2])).html, viewport={"width": 360, "height": 640}
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator("#scrub").fill("300")
    active = page.locator(".node.active")
    expect(active).to_be_in_viewport(ratio=0.99)
    before = active.bounding_box()
    assert before["width"] > 70
    page.mouse.move(100, 200)
    page.mouse.down()
    page.mouse.move(130, 200)
    page.mouse.up()
    assert active.bounding_box()["x"] == pytest.approx(before["x"] + 30, abs=0.1)
    page.keyboard.press("+")
    assert active.bounding_box()["width"] == pytest.approx(before["width"] * 1.3, rel=0.02)


def test_themes(show):
    page = show(diamond().html, color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 22, 28)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_several_players_in_a_notebook_are_independent(show):
    page = show("<!DOCTYPE html><meta charset=utf-8>" + diamond()._repr_html_() * 2)
    first, second = (page.frame_locator("iframe").nth(i) for i in (0, 1))
    first.locator("#next").click()
    expect(first.locator("#count")).to_have_text("1 / 9")
    expect(second.locator("#count")).to_have_text("0 / 9")


def test_edge_cases_of_size(show, either_graphviz, tmp_path):
    assert text(show(player(Value(1)).html), "#count") == "0 / 2"
    path = tmp_path / "saved.html"
    player(Value(1e-3).log() + Value(700).exp() + 1 / Value(2)).save(path)
    assert not re.search("NaN|Infinity|https?:", path.read_text("utf-8"))
    with pytest.raises(ValueError, match="at most 2,000"):
        player(Value(1), max_nodes=2001)
