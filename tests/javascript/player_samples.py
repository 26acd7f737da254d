"""Real data that Python gives the player, each with its type from messages.d.ts."""

import json
import re
import runpy
from pathlib import Path

from tinygrad_nn import Value, datasets, losses, mean, nn, player, track_source


class Gated(nn.Module):
    """Its product is in no neuron, so it is no chain of layers."""

    def __init__(self):
        self.pair, self.last = nn.MLP(2, [2], seed=0), nn.MLP(1, [1], seed=0)

    def __call__(self, row):
        signal, gate = self.pair(row)
        return self.last([signal * gate])


def data_in(page):
    return "PageData", json.loads(
        re.search(r'<script id="data"[^>]*>(.*?)</script>', page)[1]
    )


def formulas():
    with track_source():
        x, off = Value(0.5, "x"), Value(-1, "off")
        h = x * x + x.log()
        y = (h * h + h).tanh() + off.relu()
    off.data = -2
    yield data_in(player(y).html)
    yield data_in(player(y, fold=False).html)
    yield data_in(player(y, around=x).html)
    yield data_in(player(y, quiz=True).html)
    yield data_in(player(y, max_nodes=4).html)


def networks():
    model, (X, y) = nn.MLP(2, [3, 1], "relu", seed=0), datasets.make("xor", 6)
    loss = mean(
        [losses.squared_error(model(row), t) for row, t in zip(X, y, strict=True)]
    )
    # This has room for only some of the rows.
    yield data_in(player(loss, max_nodes=12).html)
    yield data_in(player(losses.squared_error(model(X[0]), 1), quiz=True).html)
    long_activation = nn.MLP(
        2, [2, 1], lambda z: z.tanh().exp().tanh().exp().tanh(), seed=0
    )
    # This has no room for a neuron's sum.
    yield data_in(player(long_activation(X[0]), max_nodes=2).html)
    yield data_in(player(Gated()(X[0])).html)


def programs():
    model, h = Gated(), [Value(0.5), Value(-1)]
    with track_source():
        for _ in range(2):
            h = [model(h), h[0] * h[1]]
        loss = sum(h)
    yield data_in(player(loss, open="model").html)
    with track_source():
        loss = eval("loss * 2")  # a line of another file, in a level of its own
    with track_source():
        loss = loss + 1
    yield data_in(player(loss).html)


def followed():
    learners = runpy.run_path(str(Path(__file__).parents[1] / "learners.py"))
    cls = learners["defined"](learners["WRONG_TANH"])["Value"]
    with track_source(cls):
        x = cls(0.5)
        y = (x * 2).tanh()
        y.backward()
    yield data_in(player(y).html)


def samples():
    return [*formulas(), *networks(), *programs(), *followed()]
