"""Real messages of the page of a training run."""

from contextlib import suppress

from tinygrad_nn import NumericError, Value, watch_training
from tinygrad_nn.tools.viz.run_report.run_page import run_data


def climbing_run():
    w = Value(1.0)
    with suppress(NumericError), watch_training() as run:
        while True:
            w.grad = 0
            (w**4).backward()
            w.data += w.grad
    return run


def page():
    return climbing_run()._page()


def samples():
    yield (
        "RunData",
        run_data(climbing_run()._report(), 1, "tinygrad-nn a.py --backward N"),
    )
