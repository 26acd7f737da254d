import itertools
import sys

import pytest

from tinygrad_nn import (
    Value,
)


@pytest.mark.usefixtures("collector_paused")
def test_an_interrupt_at_any_line_leaves_all_of_the_pass_or_none():
    def interrupted(line):
        x, w = Value(2), Value(3)
        h = x * w
        y = h * h.relu() + 1
        x.grad, h.grad = 7.0, 9.0
        lines = itertools.count()

        def trace(frame, event, _):
            if event == "line" and next(lines) == line:
                raise KeyboardInterrupt
            return trace

        before = sys.gettrace()
        try:
            sys.settrace(trace)
            y.backward()
        except KeyboardInterrupt:
            return [node.grad for node in (x, w, h, y)]
        finally:
            sys.settrace(before)

    outcomes = list(itertools.takewhile(bool, map(interrupted, itertools.count())))
    whole = [7 + 12 * 3, 12 * 2, 12, 1]
    undone = outcomes.count([7, 0, 9, 0])
    # It is whole once the pass is over, and only its `with` block has yet to end.
    assert undone > 50 and outcomes[undone:] in ([whole], [whole] * 2, [whole] * 3)
