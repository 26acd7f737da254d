"""The user never loses their place, a tap opens what was tapped, and keys reach all."""

import math
import re
from collections import defaultdict
from itertools import pairwise

from helpers import number, page_data, press, text
from on_screen import middles_of_squares
from playwright.sync_api import expect
from pytest import approx

from tinygrad_nn import Value, grad, nn, player, track_source
from tinygrad_nn.tools.cli.scripts import run_to_backward

STRENGTH = """(canvas) => canvas.getContext("2d").getImageData(8, 8, 1, 1).data[3]"""


def rnn(steps=5):
    """Give its loss, its weights and its states, of which the loss uses all."""

    def cell(h, x):
        z = [a * h[0] + b * h[1] + x for a, b in W]
        return [each.tanh() for each in z]

    with track_source():
        W = [[Value(0.3), Value(-0.2)], [Value(0.1), Value(0.4)]]
        hs = [[Value(0.5), Value(-0.5)]]
        for i in range(steps):
            h = cell(hs[-1], i / 20)
            hs.append(h)
        loss = h[0] * h[1]
    return loss, W, hs


def find(page, name):
    press(page, "/")
    page.keyboard.insert_text(name)
    press(page, "Enter")


def place(page):
    return page.locator("#path, #count, #step").all_text_contents()


def focus(page):
    """Give the focused element's id, or else its classes."""
    return page.evaluate(
        "document.activeElement.id || document.activeElement.getAttribute('class')"
    )


def test_a_tap_on_a_phone_opens_the_square_that_was_tapped(show):
    rows = 3
    columns = 10
    with track_source():
        W = [[Value(i + j) for j in range(columns)] for i in range(rows)]
        loss = sum(w * w for row in W for w in row)
    page = show(player(loss), (390, 780), has_touch=True, is_mobile=True)
    for strip in ".made canvas", ".gradient canvas":
        box = page.locator(strip).bounding_box()
        assert box["width"] < 120  # the page has squeezed it
        for (i, j), point in middles_of_squares(box, rows, columns).items():
            if i == j % rows:
                page.touchscreen.tap(*point)
                expect(page.locator("#details h2")).to_have_text(f"W[{i}][{j}]")


def test_asking_from_inside_a_line_keeps_the_place_and_has_a_way_back(show):
    page = show(player(rnn()[0]))
    press(page, "→ → ↓ → ↓ → →")
    before = place(page)
    assert page.is_visible("#graph")
    find(page, "W[0][1]")
    nearer = page.locator(".working a").last
    name = nearer.text_content()
    nearer.click()
    assert text(page, "#details h2") == name and place(page) == before
    find(page, "loss")
    assert place(page) == before and page.is_visible("#graph")

    page.click("text=Take the pass there")
    assert "loss = " in text(page, ".step.active")
    page.click("#previous")
    assert text(page, "#details h2") == "loss" and place(page) == before
    assert text(page, "#previous") == f"← Back to {name}"
    press(page, "Backspace Backspace")
    assert text(page, "#details h2") == "W[0][1]" and place(page) == before
    assert not page.is_visible("#previous")


def test_after_the_pass_the_view_follows_a_link_and_comes_back(show):
    page = show(player(rnn()[0]))
    press(page, "End")
    find(page, "W[0][1]")
    before = place(page)
    page.locator(".working a").first.click()
    assert "cell, call 1 of 5" in text(page, "#path") and text(page, "#phase") == "Done"
    press(page, "Backspace")
    assert text(page, "#details h2") == "W[0][1]" and place(page) == before


def test_a_link_to_another_row_moves_no_pass_that_is_under_way(show):
    model = nn.MLP(1, [2, 1], "tanh", seed=0)
    page = show(player(sum(model([x]) ** 2 for x in (1, 2, 3))))
    press(page, "End ←")
    before = place(page)
    find(page, "L0.n0.w0")
    page.locator(".working a").last.click()
    assert text(page, "#details h2") == "L0.n0[2].sum"
    assert place(page) == before and page.input_value("#row") == "0"
    press(page, "Backspace End")
    page.locator(".working a").last.click()
    assert page.input_value("#row") == "2"
    press(page, "Backspace")
    assert page.input_value("#row") == "0" and text(page, "#details h2") == "L0.n0.w0"


def test_the_keys_work_as_on_any_page(show):
    page = show(player(rnn()[0]))
    page.focus("#next")
    press(page, "Space")
    assert text(page, "#count").startswith("1 /") and text(page, "#play") == "Play"

    press(page, "↓ ↓")
    page.locator(".node").first.focus()
    press(page, "Space")
    assert page.is_visible("#details") and text(page, "#play") == "Play"
    press(page, "Escape ↑")
    assert focus(page) == "step active"
    press(page, "↓")
    assert focus(page) == "graph"
    press(page, "Space +")
    assert text(page, "#play") == "Pause"  # a zoom does not stop it
    press(page, "Space")

    for name in "W[0][0]", "no such", "W[1][1]":
        find(page, name)
        if name == "no such":
            press(page, "Escape")
    assert text(page, "#details h2") == "W[1][1]"


def test_every_number_of_the_listing_is_in_reach_of_the_keys(show):
    page = show(player(rnn(steps=2)[0]))
    page.focus("#speed")
    opened = []
    for _ in page.locator("#rows :is(.made, a)").all():
        press(page, "Tab Enter")
        opened.append(text(page, "#details h2"))
        press(page, "Escape")  # back to where Tab had got
    assert [*dict.fromkeys(opened)] == ["W", "hs[0]", "h#1", "h#2", "loss"]
    press(page, "Shift+Tab Enter Tab Tab Tab Enter")
    assert text(page, "#details h2") == "h[1]#2"


def test_a_name_is_found_as_python_or_the_page_would_write_it(show):
    loss, W, hs = rnn(steps=12)
    page = show(player(loss))
    press(page, "End")
    for name, value in {
        "W[0][1].grad": W[0][1],
        "W[-1][-2].data": W[-1][-2],
        "W[1, -1]": W[1][-1],
        "hs[-1][0]": hs[-1][0],
        "hs[-13][1]": hs[0][1],
        "h[0]#12": hs[12][0],
        "h#3[1]": hs[3][1],
        "h[-1]#2": hs[2][1],
    }.items():
        find(page, name)
        shown = number(text(page, ".sum").split()[-1])
        assert shown == approx(grad(loss, [value])[0], rel=1e-3), name
    for name, values in {"hs[-1]": hs[-1], "W[1]": W[1], "h#4": hs[4]}.items():
        find(page, name)
        shown = page.locator("#details tr:has(a) td:nth-child(2)").all_text_contents()
        assert [*map(number, shown)] == approx([x.data for x in values], rel=1e-3)


def test_an_index_from_the_end_counts_values_that_the_result_does_not_use(show):
    with track_source():
        hs = [Value(1), Value(2), Value(3)]
        y = hs[0] * hs[1]
    page = show(player(y))
    find(page, "hs[-2]")
    assert text(page, "#details h2") == "hs[1]"
    find(page, "hs[-1]")
    hint = page.eval_on_selector("#search", "input => input.validationMessage")
    assert "No node" in hint and "gradient" not in hint


def test_a_value_is_found_by_a_variable_that_is_not_its_name(show):
    layer = nn.Layer(2, 2, "tanh", seed=0)
    states = []
    with track_source():
        h = [Value(1), Value(-1)]
        for _ in range(3):
            h = layer(h)
            states.append(h[0].data)
        loss = h[0] * h[1]
    page = show(player(loss))
    find(page, "h[0]#3")  # the first h is the input
    assert number(text(page, "#details .equation").split()[-1]) == approx(
        states[1], 1e-3
    )

    x = Value(2)
    xs = [Value(3), x]
    page = show(player(xs[0] * x, names={"x": x, "xs": xs}))
    find(page, "xs[-1].grad")
    assert text(page, "#details h2") == "x"


def test_a_name_means_what_it_does_in_the_open_call(show):
    def matvec(W, x):
        return [a * x[0] + b * x[1] for a, b in W]

    def cell(W, x, h):
        sums = matvec(W, h)
        return [(each + x).tanh() for each in sums]

    with track_source():
        first = [[Value(0.3), Value(-0.2)], [Value(0.1), Value(0.4)]]
        second = [[Value(0.5), Value(0.6)], [Value(0.7), Value(0.8)]]
        h = [Value(1), Value(-1)]
        for weights in second, first, second:
            h = cell(weights, 0.5, h)
        loss = h[0] * h[1]
    page = show(player(loss))
    press(page, "→ → ↓")
    for name, title in {
        "h": "h#2",
        "h[-1]": "h[1]#2",
        "h#4": "h#4",
        "W[0][1]": "first[0][1]",
        "W": "W",
    }.items():
        find(page, name)
        assert text(page, "#details h2") == title
    assert text(page, "#details td a >> nth=0") == "first[0][0]"
    find(page, "x")
    hint = page.eval_on_selector("#search", "input => input.validationMessage")
    assert "plain numbers" in hint and text(page, "#details h2") == "W"


def test_a_name_means_what_it_did_at_the_current_line(show):
    with track_source():
        h = Value(0.2)
        loss = 0
        for x in range(4):
            h = (0.6 * h + x).tanh()
            y = 3 * h
            loss = loss + y * y
    page = show(player(loss))
    for keys, name in [("→ → →", "h#4"), ("→ →", "h#4"), ("→ ↓", "h#3")]:
        press(page, keys)
        find(page, "h")
        assert text(page, "#details h2") == name


def test_a_search_that_fails_is_replaced_by_the_next(show):
    page = show(player(rnn()[0]))
    for start in "", "/":
        find(page, "nope")
        page.keyboard.type(f"{start}W[0][{len(start)}]")
        press(page, "Enter")
        assert text(page, "#details h2") == f"W[0][{len(start)}]"


def test_finish_and_back_move_as_they_say(show):
    page = show(player(rnn()[0]))
    press(page, "→ → ↓")
    call = text(page, "#path")
    assert text(page, "#count") == "0 / 2"
    page.click("#last")
    assert [text(page, x) for x in ("#path", "#count", "#phase")] == [
        call,
        "2 / 2",
        "Done",
    ]
    page.click("#back")
    assert text(page, "#count") == "1 / 2" and "z = " in text(page, ".step.active")

    press(page, "↓")
    entered_at = text(page, "#reached")
    press(page, "←")
    assert "each.tanh()" in text(page, ".step.active")
    assert text(page, "#reached") == entered_at
    press(page, "↓")
    page.click("#last")
    assert text(page, "#phase") == "Done" and text(page, "#path") == call


def test_a_gradient_is_seen_to_fade_and_its_factor_is_given(show):
    loss, _, hs = rnn(steps=12)
    sizes = [math.hypot(*grad(loss, h)) for h in hs[1:]]
    page = show(player(loss), color_scheme="dark")
    assert not re.search("dark|light", text(page, "#key"))
    press(page, "End")
    turns = page.locator(".step", has_text="h = cell")
    strengths = [x.evaluate(STRENGTH) for x in turns.locator(".gradient canvas").all()]
    assert strengths[0] < 60 < strengths[7] < 200 < strengths[-1]

    factors = [number(x[1:]) for x in turns.locator(".factor").all_text_contents()]
    expected = [size / following for size, following in pairwise(sizes)]
    assert factors == [float(f"{factor:.2g}") for factor in expected]
    average = math.prod(expected) ** (1 / 11)
    assert f"gradient of h is multiplied by {average:.2g} each" in text(page, "#remark")

    turns.first.get_by_text("cell").first.click()
    press(page, "↓")
    assert "cell" in text(page, "#path")
    inside = page.locator(".step .gradient canvas").all()
    assert max(x.evaluate(STRENGTH) for x in inside) < 60


def test_turns_that_do_not_feed_each_other_get_no_factor(show):
    with track_source():
        w = Value(2)
        errors = []
        for x in 1, 2, 3:
            guess = w * x
            errors.append((guess - 1) ** 2)
        loss = sum(errors)
    page = show(player(loss))
    press(page, "End")
    assert not page.locator(".factor").count()
    assert "multiplied" not in text(page, "#remark")


def factors_by_line(root):
    """Give the top level's factors, by the code of their line, and its sentence."""
    level = page_data(player(root))["program"]["levels"][0]
    factors = defaultdict(list)
    for row in level["rows"]:
        for _, factor in row.get("factors", []):
            factors[row["code"]].append(number(factor))
    return factors, level["fading"]


def test_a_factor_leaves_out_each_turns_own_loss():
    with track_source():
        h = Value(0.2)
        loss = 0
        for x in range(12):
            z = 0.6 * h
            h = z + x
            loss = loss + (h - 1) ** 2
    factors, sentence = factors_by_line(loss)
    assert factors == {"z = 0.6 * h": [0.6] * 11, "h = z + x": [0.6] * 11}
    assert "multiplied by 0.6 each" in sentence and "other uses" in sentence


def test_so_it_does_where_the_losses_are_discounted():
    with track_source():
        h = Value(0.2)
        loss = 0
        for x in range(12):
            h = 0.6 * h + x
            loss = 0.9 * loss + (h - 1) ** 2
    factors, _ = factors_by_line(loss)
    assert factors["h = 0.6 * h + x"] == [0.6] * 11
    assert factors["loss = 0.9 * loss + (h - 1) ** 2"] == [0.9] * 11


def test_a_factor_counts_what_comes_by_way_of_a_second_state():
    with track_source():
        h = Value(0.2)
        c = Value(0.1)
        for _ in range(6):
            c = 0.5 * c + h
            h = 0.25 * c
    factors, _ = factors_by_line(h)
    assert factors["h = 0.25 * c"] == [0.75] * 4 + [0.25]


def test_a_factor_counts_what_comes_along_a_skip():
    with track_source():
        h = Value(0.2)
        for _ in range(12):
            change = 0.1 * h
            h = h + change
    factors, sentence = factors_by_line(h)
    assert factors == {"change = 0.1 * h": [1.1] * 11, "h = h + change": [1.1] * 11}
    assert "other uses" not in sentence


def test_a_scripts_page_knows_each_calls_own_variables(tmp_path):
    script = tmp_path / "model.py"
    script.write_text("""from tinygrad_nn import Value
def cell(state, x):
    z = state * x
    return z.tanh()
cell(cell(Value(0.5), 2.0), 3.0).backward()
""")
    program = page_data(player(run_to_backward(script)))["program"]
    scopes = [level["scope"] for level in program["levels"] if level["scope"]]
    assert [scope["numbers"] for scope in scopes] == [["x"], ["x"]]
    for scope in scopes:
        assert "state" in [program["arrays"][i]["name"] for i in scope["arrays"]]
