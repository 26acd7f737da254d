import math

import pytest
from helpers import gradients_at
from pytest import approx

from tinygrad_nn import (
    NumericError,
    Value,
    dot,
    grad,
    log_softmax,
    logsumexp,
    maximum,
    mean,
    softmax,
)


def test_softmax_keeps_small_probabilities_and_their_gradients():
    tiny = math.exp(-50)
    close = {"rel": 1e-12, "abs": 0}
    assert log_softmax([1000, 950]) == approx([-tiny, -50], **close)
    assert gradients_at(lambda *xs: log_softmax(xs)[0], 1000, 950) == approx(
        [tiny, -tiny], **close
    )
    assert gradients_at(lambda *xs: softmax(xs)[0], 1000, 950) == approx(
        [tiny, -tiny], **close
    )
    assert gradients_at(lambda *xs: softmax(xs)[0], 1e16, 1e16) == [0.25, -0.25]


def test_softmax_with_a_mask_or_scores_of_any_size():
    a, b = Value(0), Value(0)
    assert [p.data for p in softmax([-math.inf, a])] == [0, 1]
    assert [p.data for p in softmax([Value(1e308), Value(-1e308)])] == [1, 0]
    assert grad(softmax([a, -math.inf, b])[0], [a, b]) == [0.25, -0.25]
    assert log_softmax([a, -math.inf, b]) == [-math.log(2), -math.inf, -math.log(2)]
    for scores in ([-math.inf], [math.nan, a], [math.inf, a]):
        with pytest.raises(NumericError, match="not finite"):
            softmax(scores)


def test_functions_refuse_bad_lists():
    with pytest.raises(ValueError, match="2 and 1"):
        dot([1, 2], [1])
    for fn in (mean, maximum, logsumexp, softmax, log_softmax):
        with pytest.raises(ValueError, match=f"{fn.__name__} needs at least one"):
            fn([])
    with pytest.raises(TypeError, match="mean takes a list"):
        mean(Value(1))
