"""Random graphs, losses, optimisers and weights: once here and once in PyTorch."""

import json
import math
import operator
import random

import pytest
from helpers import outputs_of
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx

import tinygrad_nn as tg
from tinygrad_nn import NumericError, Value, grad, losses, nn, optim

METHODS = ["exp", "log", "sqrt", "sin", "cos", "tanh", "sigmoid", "relu"]
FUNCTIONALS = ["leaky_relu", "elu", "gelu", "silu"]
BINARY = [operator.add, operator.sub, operator.mul, operator.truediv]


def paired_ops(torch):
    """Pairs of functions of three nodes, ours and PyTorch's."""

    def unary(fn):
        return lambda a, b, c: fn(a)

    def listed(ours, theirs):
        return lambda *xs: ours(xs), lambda *xs: theirs(torch.stack(xs))

    functional = torch.nn.functional
    same = [lambda a, b, c, fn=fn: fn(a, b) for fn in BINARY]
    same += [
        unary(abs),
        unary(operator.neg),
        unary(lambda a: a**3),
        unary(lambda a: 2 - 1.5**a),
    ]
    same += [
        lambda a, b, c: (a * a + 1) ** b.tanh(),
        *map(unary, map(operator.methodcaller, METHODS)),
    ]
    return [
        *zip(same, same, strict=True),
        *[
            (unary(getattr(Value, n)), unary(getattr(functional, n)))
            for n in FUNCTIONALS
        ],
        (unary(Value.softplus), unary(lambda a: functional.softplus(a, threshold=700))),
        (lambda a, b, c: tg.dot([a, b], [b, c], a), lambda a, b, c: a * b + b * c + a),
        listed(tg.mean, torch.mean),
        listed(tg.maximum, torch.amax),
        listed(tg.minimum, torch.amin),
        listed(tg.logsumexp, lambda xs: xs.logsumexp(0)),
        listed(lambda xs: tg.softmax(xs)[1], lambda xs: xs.softmax(0)[1]),
        listed(lambda xs: tg.log_softmax(xs)[2], lambda xs: xs.log_softmax(0)[2]),
    ]


@settings(max_examples=400)
@given(rng=st.randoms(use_true_random=True), size=st.integers(3, 14))
def test_values_gradients_and_hessian_rows_agree(torch, rng, size):
    point = [rng.uniform(-2, 2) for _ in range(3)]
    ours = [Value(x) for x in point]
    theirs = [torch.tensor(x, requires_grad=True) for x in point]
    for our_op, their_op in rng.choices(paired_ops(torch), k=size):
        picks = rng.choices(range(len(ours)), k=3)
        try:
            node = our_op(*[ours[i] for i in picks])
        except NumericError:
            continue
        # Beyond these sizes, rounding is all that would be compared.
        if 1e-3 < abs(node.data) < 1e3:
            ours.append(node)
            theirs.append(their_op(*[theirs[i] for i in picks]))
    assume(len(ours) > 4)
    y, expected = tg.dot(ours, ours), sum(x * x for x in theirs)
    y.backward()
    slopes = torch.autograd.grad(expected, theirs[:3], create_graph=True)
    assert y.data == approx(expected.item(), rel=1e-11)
    assert [x.grad for x in ours[:3]] == approx(
        [s.item() for s in slopes], rel=1e-9, abs=1e-9
    )

    row = grad(grad(y, ours[:1], create_graph=True)[0], ours[:3])
    expected_row = torch.autograd.grad(slopes[0], theirs[:3], materialize_grads=True)
    assert row == approx([s.item() for s in expected_row], rel=1e-8, abs=1e-7)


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


def test_weights_come_from_pytorch(torch):
    theirs = torch.nn.Sequential(
        torch.nn.Linear(2, 3), torch.nn.GELU(), torch.nn.Linear(3, 2)
    )
    ours = nn.MLP(2, [3, 2], "gelu")
    ours.load_state_dict(theirs.state_dict())
    assert outputs_of(ours, [[1, -2]])[0] == pytest.approx(
        theirs(torch.tensor([1.0, -2])).tolist()
    )
    assert json.loads(json.dumps(ours.state_dict())) == {
        k: x.tolist() for k, x in theirs.state_dict().items()
    }
