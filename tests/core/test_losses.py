import math
import random

import numpy as np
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
    nn,
    optim,
    softmax,
)
from tinygrad_nn.testing import assert_gradients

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
    assert losses.squared_error([x, Value(1)], np.array([2, 4])).data == 13
    assert losses.half_squared_error(x, 3).data == 4.5
    assert [losses.hinge([Value(s)], -1).data for s in (-1000, 0.5, 1000)] == [
        0,
        1.5,
        1001,
    ]
    assert grad(losses.hinge(x + 1, np.True_), [x]) == [0]
    w = Value(3)
    assert (losses.l2(iter([w, Value(4)])).data, grad(losses.l2([w]), [w])) == (25, [6])
    assert {
        losses.cross_entropy([1, 2, 3], k) for k in (2, 2.0, np.int64(2), np.uint8(2))
    } == {losses.cross_entropy([3, 2, 1], 0)}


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
    assert_gradients(
        lambda p, t: losses.log_loss(p, t), (0.01, 0.99), (0.01, 0.99), order=2
    )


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
        (
            "softmax",
            lambda: losses.cross_entropy(np.array(softmax([*zs, -math.inf])), 1),
        ),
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


@pytest.mark.parametrize("index", [0, 2, 3])
def test_masked_classes_as_in_pytorch(torch, index):
    numbers = [0.5, -math.inf, 2.0, -1.0, -math.inf]
    theirs = torch.tensor(numbers, requires_grad=True)
    expected = torch.nn.functional.cross_entropy(theirs, torch.tensor(index))
    expected.backward()
    logits = [Value(x) if math.isfinite(x) else x for x in numbers]
    loss = losses.cross_entropy(logits, index)
    found = [loss.data, *grad(loss, [logits[k] for k in (0, 2, 3)])]
    assert found == approx([expected.item(), *theirs.grad[[0, 2, 3]].tolist()])


def test_a_parameter_that_a_step_does_not_use_moves_as_with_a_gradient_of_zero():
    p = Value(0)
    optimizer = optim.SGD([p], 1, momentum=0.5)
    p.grad = 1.0
    optimizer.step()
    optimizer.zero_grad()
    optimizer.step()
    assert p.data == -1.5


def test_second_derivatives_of_cross_entropy():
    assert_gradients(
        lambda a, b, c: losses.cross_entropy([a, b, c], 1), order=2, max_examples=30
    )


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


@pytest.mark.parametrize(
    "name, options",
    [
        ("SGD", {}),
        ("SGD", {"momentum": 0.9, "weight_decay": 0.01}),
        ("Adam", {}),
        ("Adam", {"weight_decay": 0.1, "betas": (0.8, 0.9), "eps": 1e-3}),
    ],
)
def test_trajectories_follow_pytorch(torch, name, options):
    rng = random.Random(0)
    start = [rng.gauss(0, 1) for _ in range(3)]
    ours, theirs = (
        [Value(x) for x in start],
        [torch.tensor(x, requires_grad=True) for x in start],
    )
    pairs = [(ours, getattr(optim, name)(ours, 0.02, **options))]
    pairs.append((theirs, getattr(torch.optim, name)(theirs, 0.02, **options)))
    for step in range(200):
        pairs[0][1].lr = pairs[1][1].param_groups[0]["lr"] = 0.02 / (1 + step // 50)
        for (a, b, c), optimizer in pairs:
            optimizer.zero_grad()
            ((a * b - 1) ** 2 + (c - a).sin() + b.tanh() * c).backward()
            optimizer.step()
        assert [x.data for x in ours] == approx(
            [x.item() for x in theirs], rel=1e-9, abs=1e-12
        )


@pytest.mark.parametrize("kind", [optim.SGD, optim.Adam])
@pytest.mark.parametrize("bad", [math.nan, 1e308])
def test_a_step_is_all_or_nothing(kind, bad):
    a, b = Value(1), Value(1)
    optimizer = kind([a, b], lr=10)
    a.grad, b.grad = 1.0, bad
    with pytest.raises(NumericError):
        optimizer.step()
    assert (a.data, b.data, optimizer.steps, any(optimizer.state[0])) == (
        1,
        1,
        0,
        False,
    )


def test_ctrl_c_in_the_middle_of_a_step_completes_it():
    class Interrupting(Value):
        armed = False

        def __setattr__(self, name, value):
            if name == "data" and Interrupting.armed:
                Interrupting.armed = False
                raise KeyboardInterrupt
            super().__setattr__(name, value)

    params = [Value(1), Interrupting(1), Value(1)]
    sum(params).backward()
    Interrupting.armed = True
    with pytest.raises(KeyboardInterrupt):
        optim.SGD(params, lr=1).step()
    assert [p.data for p in params] == [0, 0, 0]


def test_a_parameter_listed_twice_moves_once():
    x = Value(1)
    x.grad = 1.0
    optim.SGD([x, x], lr=0.25).step()
    assert x.data == 0.75


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: optim.SGD([], 0.1), "leaf"),
        (lambda: optim.SGD([Value(1)], 0.1, 0.9, 0.01), "positional"),
        (lambda: optim.SGD([Value(1) + 1], 0.1), "leaf"),
        (lambda: optim.SGD(nn.Neuron(1), 0.1), r"parameters\(\)"),
        (lambda: optim.SGD([Value(1)], -0.1), "lr"),
        (lambda: setattr(optim.Adam([Value(1)]), "lr", math.nan), "lr"),
        (lambda: optim.Adam([Value(1)], betas=(0.9, 1)), "below 1"),
        (lambda: optim.Adam([Value(1)], eps=0), "eps"),
    ],
)
def test_bad_settings(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
