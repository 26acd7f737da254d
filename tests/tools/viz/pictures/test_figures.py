"""Pictures to publish: what is where, and that no edge runs through anything."""

import re
from contextlib import chdir
from itertools import pairwise

import pytest
from cases.random_models import random_model
from helpers import ROOT
from picture_geometry import paintings

from tinygrad_nn import Value, draw, draw_network, group, nn

FIGURES = "unrolled", "highlight", "residual", "lstm", "attention"


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    """Give the folder of the manual's figures, and its examples' variables."""
    page = (ROOT / "docs" / "drawing.md").read_text("utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    folder = tmp_path_factory.mktemp("figures")
    scope = {}
    with chdir(folder):
        exec("".join(x for x in examples if "network.png" not in x), scope)
    return folder, scope


def xs_of(shapes):
    return [shape.centre[0] for shape in shapes]


def test_the_manuals_figures_read_at_700_pixels(manual):
    folder, _ = manual
    for name in FIGURES:
        svg = (folder / f"{name}.svg").read_text("utf-8")
        width = float(re.search(r'<svg width="(\d+)pt"', svg)[1])
        smallest = min(map(float, re.findall(r'font-size="([\d.]+)"', svg)))
        assert smallest * 700 / width >= 11, name


def test_the_manuals_figures_are_as_a_textbook_has_them(manual):
    _, scope = manual
    models = [scope[name]() for name in ("residual_block", "lstm_cell", "attention")]
    rnn, block, cell, attention = painted = paintings([draw(scope["h"]), *models])
    assert [painting.crossings() for painting in painted] == [[]] * 4

    steps = [rnn.frames[f"step {t}"] for t in (1, 2, 3)]
    assert all(a.right < b.left for a, b in pairwise(steps))
    for t, step in enumerate(steps, start=1):
        assert step.surrounds(rnn.boxes[f"h{t}"]) and step.surrounds(rnn.boxes[f"x{t}"])
        assert {("w", f"h{t}"), ("u", f"h{t}"), (f"h{t - 1}", f"h{t}")} <= rnn.arrows

    assert {("x", "first"), ("first", "second"), ("second", "y")} <= block.arrows
    assert ("x", "y") in block.arrows
    assert block.frames["residual block"].surrounds(block.boxes["y"])

    gates = [cell.boxes[x] for x in ("forget", "input", "candidate", "output")]
    assert all(above.bottom > below.top for above, below in pairwise(gates))
    into_the_state = {source for source, target in cell.arrows if target == "c1"}
    assert into_the_state == {"forget", "input", "candidate", "c0"}

    layers = [attention.boxes[x] for x in ("query", "key, 3 calls", "value, 3 calls")]
    assert xs_of(layers) == sorted(xs_of(layers))
    assert ("x[0:2]", "key, 3 calls") in attention.arrows
    assert ("x[0:2]", "query") not in attention.arrows


def test_no_edge_crosses_a_node_or_a_text_in_random_models():
    seeds = range(45)
    pictures = []
    for seed in seeds:
        loss, variables, options = random_model(seed)
        pictures.append(draw(loss, variables, **options))
    for seed, painting in zip(seeds, paintings(pictures), strict=True):
        assert painting.curves and not painting.overlaps(), seed
        assert painting.crossings() == [], seed


def test_a_line_through_a_box_would_be_noticed():
    x = Value(1, "x")
    picture = draw(x.sin().cos() + x, show=[])
    picture.edge_attr.update(tailport="c", tailclip="false")
    [painting] = paintings([picture])
    assert "x" in painting.crossings()


def test_the_far_arrows_of_a_large_graph_start_at_copies():
    w = Value(0.5, "w")
    h = Value(1)
    for _ in range(45):
        h = (w * h).tanh()
    [painting] = paintings([draw(h, fold=False)])
    assert painting.crossings() == []
    assert sum(source == "w" for source, _ in painting.arrows) == 45


def test_a_network_runs_either_way():
    model = nn.MLP(2, [3, 1], seed=0)
    pictures = [draw_network(model, [1, 2], direction=x) for x in ("right", "down")]
    right, down = paintings(pictures)
    assert right.crossings() == down.crossings() == []
    assert len(set(xs_of(right.outlines))) == 3
    assert len({circle.centre[1] for circle in down.outlines}) == 3


def branches(count, direction):
    """Draw branches that share their weights, and are added up out of order."""
    x = Value(0.3, "x")
    weights = [Value(0.1 * i, f"w_{i}") for i in (1, 2, 3)]
    ends = []
    for t in range(count):
        with group(f"branch {t}"):
            h = (x * weights[t % 2] + weights[2]).tanh()
            h.label = f"h_{t}"
            ends.append((h * weights[2 - t % 3]).tanh())
    return draw(sum([*ends[1::2], *ends[::2]]), direction=direction)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_frames_that_lie_side_by_side_are_in_the_programs_order(count):
    right, down = paintings([branches(count, "right"), branches(count, "down")])
    assert right.crossings() == down.crossings() == []
    for first, second in pairwise(f"branch {t}" for t in range(count)):
        assert right.frames[first].bottom > right.frames[second].top
        assert down.frames[first].right < down.frames[second].left


def test_a_frame_does_not_begin_before_an_earlier_one():
    x = Value(0.3, "x")
    z = x.sin()
    with group("first"):
        a = z.tanh()
    with group("second"):
        b = x.exp()
    [painting] = paintings([draw(a + b, locals(), direction="down")])
    assert painting.boxes["a"].centre[1] >= painting.boxes["b"].centre[1]


def test_groups_in_groups_are_frames_in_frames():
    x = Value(0.5, "x")
    with group("<outer>"):
        with group("inner"):
            a = x.sin()
        b = a * x
    [painting] = paintings([draw(b + 1, locals(), direction="down")])
    outer, inner = painting.frames.values()
    assert outer.surrounds(inner) and inner.surrounds(painting.boxes["a"])
    assert outer.surrounds(painting.boxes["b"])
    assert painting.boxes["b"].top < inner.bottom
    assert "<outer>" in [text.name for text in painting.texts]
