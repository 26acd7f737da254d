import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mpmath import mp
from pytest import approx

from tinygrad_nn import NumericError, Value, grad, log_softmax, losses, nn, optim, softmax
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
    assert [loss.data, *grad(loss, [x])] == approx([float(e) for e in expected], **CLOSE)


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
    assert [losses.hinge([Value(s)], -1).data for s in (-1000, 0.5, 1000)] == [0, 1.5, 1001]
    assert grad(losses.hinge(x + 1, np.True_), [x]) == [0]
    w = Value(3)
    assert (losses.l2(iter([w, Value(4)])).data, grad(losses.l2([w]), [w])) == (25, [6])
    assert {losses.cross_entropy([1, 2, 3], k) for k in (2, 2.0, np.int64(2), np.uint8(2))} == {
        losses.cross_entropy([3, 2, 1], 0)
    }


def test_a_softmax_or_a_sigmoid_before_the_loss_is_not_applied_twice():
    zs = [Value(z) for z in (2, -1, 0.5)]
    total = sum(math.exp(z.data) for z in zs)
    by_hand = [z.exp() for z in zs]
    for outputs in (softmax(zs), log_softmax(zs), [e / sum(by_hand) for e in by_hand]):
        loss = losses.cross_entropy(outputs, 1)
        assert [loss.data, *grad(loss, zs[:1])] == approx(
            [math.log(total) + 1, math.exp(2) / total]
        )
    assert losses.binary_cross_entropy(zs[0].sigmoid(), 0).data == approx(math.log(1 + math.exp(2)))
    with pytest.raises(ValueError, match="expects a logit"):
        losses.binary_cross_entropy(softmax(zs)[1], 1)
    with pytest.raises(ValueError, match="leave the softmax out"):
        losses.cross_entropy(softmax([*zs, -math.inf]), 1)


def test_a_parameter_that_a_step_does_not_use_moves_as_with_a_gradient_of_zero():
    p = Value(0)
    optimizer = optim.SGD([p], 1, momentum=0.5)
    p.grad = 1.0
    optimizer.step()
    optimizer.zero_grad()
    optimizer.step()
    assert p.data == -1.5


def test_second_derivatives_of_cross_entropy():
    assert_gradients(lambda a, b, c: losses.cross_entropy([a, b, c], 1), order=2, max_examples=30)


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
    ours, theirs = [Value(x) for x in start], [torch.tensor(x, requires_grad=True) for x in start]
    pairs = [(ours, getattr(optim, name)(ours, 0.02, **options))]
    pairs.append((theirs, getattr(torch.optim, name)(theirs, 0.02, **options)))
    for step in range(200):
        pairs[0][1].lr = pairs[1][1].param_groups[0]["lr"] = 0.02 / (1 + step // 50)
        for (a, b, c), optimizer in pairs:
            optimizer.zero_grad()
            ((a * b - 1) ** 2 + (c - a).sin() + b.tanh() * c).backward()
            optimizer.step()
        assert [x.data for x in ours] == approx([x.item() for x in theirs], rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("kind", [optim.SGD, optim.Adam])
@pytest.mark.parametrize("bad", [math.nan, 1e308])
def test_a_step_is_all_or_nothing(kind, bad):
    a, b = Value(1), Value(1)
    optimizer = kind([a, b], lr=10)
    a.grad, b.grad = 1.0, bad
    with pytest.raises(NumericError):
        optimizer.step()
    assert (a.data, b.data, optimizer.steps, any(optimizer.state[0])) == (1, 1, 0, False)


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
