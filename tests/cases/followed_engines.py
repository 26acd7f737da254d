"""Two models to run on a planted engine, and whether following finds its mistake."""

import math
import sys
from pathlib import Path

from cases.planted_engines import IN_THE_WALK
from tinygrad_nn.tools.cli.scripts import run_to_backward

NETWORK = """
import random
from tinygrad_nn import Value
random.seed({seed})

def layer(inputs, outputs):
    return [[Value(random.uniform(-1, 1)) for _ in range(inputs + 1)] \
for _ in range(outputs)]

def sums(rows, x):
    return [sum((w * v for w, v in zip(row, x)), row[-1]) for row in rows]

W = dict(first=layer(2, 3), second=layer(3, 3), last=layer(3, 2))
loss = 0
for x, label in [([0.5, -1.0], 0), ([1.5, 0.3], 1), ([-0.7, 0.9], 1)]:
    z = sums(W["first"], x)
    h = [v.tanh() * v.sigmoid() + v.relu() for v in z]
    h = [(1 - v).relu() - 1 / (2 + v**2) for v in sums(W["second"], h)]
    logits = sums(W["last"], h)
    sizes = [v.exp() for v in logits]
    loss = -(sizes[label] / sum(sizes)).log() + loss
loss.backward()
"""
TRANSFORMER = (Path(__file__).parents[2] / "demos/programs/transformer.py").read_text(
    "utf-8"
)
# These take each path on its own, and a transformer has billions. They get its
# narrowest form.
EXPONENTIAL = {"one path at a time", "recursive", "listed twice"}


def script(model, style, slips, seed):
    text = NETWORK.format(seed=seed) if model == "network" else TRANSFORMER
    text = text.replace("random.seed(0)", f"random.seed({seed})")
    lines = [line for line in text.splitlines() if "optimizer" not in line]
    own = "from cases.planted_engines import engine; "
    own += f"Value = engine({style!r}, {slips!r})"
    return "\n".join(
        own if line.startswith("from tinygrad_nn") else line for line in lines
    )


def gradients(text, arguments):
    """As plain Python gives them, with the loss; or None if the program raises."""
    scope, before, sys.argv = {}, sys.argv, ["", *arguments]
    try:
        exec(text.partition('\nprint("From')[0], scope)
        weights = (w for rows in scope["W"].values() for row in rows for w in row)
        return [float(scope["loss"].data), *(float(w.grad) for w in weights)]
    except Exception:
        return None
    finally:
        sys.argv = before


def follow(model, style, slips, seed, width, folder):
    """Give whether the mistake shows, and the first wrong step."""
    is_slow = EXPONENTIAL & {style, *(slip for slip, _ in slips)}
    arguments = ["--steps", "1", "--width", str(1 if is_slow else width)]
    text = script(model, style, slips, seed)
    got, right = (
        gradients(text, arguments),
        gradients(script(model, style, [], seed), arguments),
    )
    pairs = zip(got or [], right, strict=False)
    shows = not got or not all(
        math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-7) for a, b in pairs
    )
    (path := Path(folder, "model.py")).write_text(text, "utf-8")
    try:
        return shows, run_to_backward(path, arguments).wrong
    except ValueError:
        return shows, None


def is_found(step, slips):
    if not step or not step.cause:
        return False
    method = step.method.split()[0].rpartition(".")[2]
    kinds = {IN_THE_WALK[slip] for slip, _ in slips if slip in IN_THE_WALK}
    return method in {where for _, where in slips} and (
        not kinds or step.cause.kind in kinds
    )
