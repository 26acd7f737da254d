"""Random graphs with shared nodes, built once here and once in PyTorch."""

import operator

from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx

import tinygrad_nn as tg
from tinygrad_nn import NumericError, Value, grad

METHODS = ["exp", "log", "sqrt", "sin", "cos", "tanh", "sigmoid", "relu"]
FUNCTIONALS = ["leaky_relu", "elu", "gelu", "silu"]
BINARY = [operator.add, operator.sub, operator.mul, operator.truediv]


def twin_ops(torch):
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
    for our_op, their_op in rng.choices(twin_ops(torch), k=size):
        picks = rng.choices(range(len(ours)), k=3)
        try:
            node = our_op(*[ours[i] for i in picks])
        except NumericError:
            continue
        if (
            1e-3 < abs(node.data) < 1e3
        ):  # beyond that, rounding is all that would be compared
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
