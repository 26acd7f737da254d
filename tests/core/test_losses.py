import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mpmath import mp
from pytest import approx

from tinygrad_nn import (
    NumericError,
    Value,
    grad,
    log_softmax,
    losses,
    softmax,
)

LOGITS = st.floats(-1000, 1000) | st.floats(-50, 50)
CLOSE = {"rel": 1e-12, "abs": 1e-300}


@given(LOGITS, st.sampled_from([0, 1]))
def test_binary_cross_entropy_against_mpmath(logit, target):
    x = Value(logit)
    loss = losses.binary_cross_entropy(x, target)
    with mp.workdps(500):
        p = 1 / (1 + mp.exp(-logit))
        expected = [-mp.log(p if target else 1 - p), p - target]
    assert [loss.data, *grad(loss, [x])] == approx(
        [float(e) for e in expected], **CLOSE
    )


@given(st.lists(LOGITS, min_size=3, max_size=5), st.integers(0, 2))
def test_cross_entropy_against_mpmath(logits, index):
    xs = [Value(x) for x in logits]
    loss = losses.cross_entropy(xs, index)
    with mp.workdps(900):
        ps = [mp.exp(x) / sum(map(mp.exp, logits)) for x in logits]
        expected = [-mp.log(ps[index]), *(p - (k == index) for k, p in enumerate(ps))]
    assert [loss.data, *grad(loss, xs)] == approx([float(e) for e in expected], **CLOSE)


def test_simple_losses():
    x = Value(0)
    assert grad(losses.binary_cross_entropy(x, 1), [x]) == [-0.5]
    assert losses.binary_cross_entropy(0, 0.3) == approx(math.log(2))
    assert losses.squared_error([x, Value(1)], [2, 4]).data == 13
    assert losses.half_squared_error(x, 3).data == 4.5
    assert [losses.hinge([Value(s)], -1).data for s in (-1000, 0.5, 1000)] == [
        0,
        1.5,
        1001,
    ]
    assert grad(losses.hinge(x + 1, True), [x]) == [0]
    w = Value(3)
    assert (losses.l2(iter([w, Value(4)])).data, grad(losses.l2([w]), [w])) == (25, [6])
    assert {losses.cross_entropy([1, 2, 3], k) for k in (2, 2.0)} == {
        losses.cross_entropy([3, 2, 1], 0)
    }


@given(st.floats(1e-300, 1, exclude_max=True), st.sampled_from([0, 1, 0.25]))
def test_log_loss_against_mpmath(probability, t):
    x = Value(probability)
    loss = losses.log_loss(x, t)
    with mp.workdps(400):
        p = mp.mpf(probability)
        expected = [-t * mp.log(p) - (1 - t) * mp.log(1 - p), (1 - t) / (1 - p) - t / p]
    assert loss.data == approx(float(expected[0]), **CLOSE)
    assert grad(loss, [x]) == approx([float(expected[1])], rel=1e-12, abs=1e-12)


def test_log_loss_at_certainty_and_of_a_list():
    one, zero = Value(1), Value(0)
    for p, t, slope in (one, 1, -1), (zero, 0, 1):
        assert (losses.log_loss(p, t).data, grad(losses.log_loss(p, t), [p])) == (
            0,
            [slope],
        )
        with pytest.raises(NumericError, match=r"probability of 0.*take logits"):
            losses.log_loss(p, 1 - t)
    ps = [zero, Value(0.25), Value(0.75)]
    loss = losses.log_loss(ps, 1)
    assert (loss.data, grad(loss, ps)) == (math.log(4), [0, -4, 0])


def test_a_sigmoids_own_gradient_is_minus_one_over_p():
    z = Value(1.5)
    p = z.sigmoid()
    losses.log_loss(p, 1).backward()
    assert (p.grad, z.grad) == approx((-1 / p.data, p.data - 1))


def test_our_own_sigmoid_or_softmax_is_refused_as_logits():
    zs = [Value(z) for z in (2, -1, 0.5)]
    for squashing, mistake in [
        ("sigmoid", lambda: losses.binary_cross_entropy(zs[0].sigmoid(), 0)),
        ("sigmoid", lambda: losses.cross_entropy([z.sigmoid() for z in zs], 0)),
        ("softmax", lambda: losses.binary_cross_entropy(softmax(zs)[1], 1)),
        ("softmax", lambda: losses.cross_entropy(softmax(zs), 1)),
        ("softmax", lambda: losses.cross_entropy([*softmax(zs)[:2], -math.inf], 1)),
        ("softmax", lambda: losses.cross_entropy(softmax([*zs, -math.inf]), 1)),
    ]:
        with pytest.raises(
            ValueError, match=f"leave the {squashing} out, or use losses.log_loss"
        ):
            mistake()


def test_any_other_logits_count_by_their_numbers_alone():
    zs = [Value(z) for z in (1, 4, 0.5)]
    exps = [z.exp() for z in zs]
    ratios = [v / (v + 1) for v in exps[:2]]
    assert losses.cross_entropy(ratios, 0).data == approx(0.8265, abs=5e-5)
    for logits in (
        ratios,
        softmax(zs)[:2],
        log_softmax(zs),
        [e / sum(exps) for e in exps],
    ):
        expected = math.log(sum(math.exp(x.data) for x in logits)) - logits[0].data
        assert losses.cross_entropy(logits, 0).data == approx(expected)


@pytest.mark.parametrize(
    "loss, output, target, message",
    [
        (losses.hinge, 1, 0, "-1 or 1.*got 0"),
        (losses.hinge, [1, 2], 1, "one score, got 2"),
        (losses.binary_cross_entropy, 1, -1, "0 to 1.*got -1"),
        (losses.binary_cross_entropy, 1, 2, "0 to 1.*got 2"),
        (losses.cross_entropy, [1, 2], -1, "0 to 1, got -1"),
        (losses.cross_entropy, [1, 2], 0.5, "whole number"),
        (losses.cross_entropy, [1, 2], 2, "0 to 1, got 2"),
        (losses.cross_entropy, [1, 2], [0, 1], "one class number.*argmax"),
        (losses.cross_entropy, Value(1), 0, "binary_cross_entropy"),
        (losses.cross_entropy, [1, -math.inf], 1, "not masked by -inf, got 1"),
        (losses.log_loss, 2.5, 1, r"probabilities from 0 to 1 \(for logits.*got 2.5"),
        (losses.cross_entropy, [1, 2], 1.0000001, "got 1.0000001"),
        (losses.log_loss, 0.5, math.nan, "0 to 1.*got nan"),
        (losses.log_loss, [], 1, "empty list"),
        (losses.log_loss, 0.5, -1, "0 to 1.*got -1"),
        (losses.log_loss, [0.9, 0.8], 0, "add up to 1.*got 1.7"),
        (losses.log_loss, [0.5, 0.5], 2, "0 to 1, got 2"),
        (losses.squared_error, [1, 2], 1, "each of the 2 outputs"),
    ],
)
def test_labels_of_the_wrong_kind(loss, output, target, message):
    with pytest.raises(ValueError, match=message):
        loss(output, target)
