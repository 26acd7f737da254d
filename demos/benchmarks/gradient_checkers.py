"""gradcheck beside torch.autograd.gradcheck, on the same graphs, right and with bugs.

A bug scales one op's derivative wherever the graph uses that op. It counts if it moves
some input's gradient by more than rounding does: a billionth of the largest
contribution to it. Some graphs, such as sqrt(relu(-1)), have no gradient: backward()
raises, and no check can pass. PyTorch runs twice: with its default tolerance, and with
a tight one.
"""

import argparse
import math
import operator
import random
import time
from collections import Counter, defaultdict
from contextlib import suppress

import torch
from torch.nn import functional

from tinygrad_nn import (
    NumericError,
    Op,
    Value,
    backward_steps,
    grad,
    gradcheck,
    mean,
    nn,
    ops,
)
from tinygrad_nn.engine import forward_order
from tinygrad_nn.tools.checking.properties.expression import Expression, arity, run_line

BUGS = {"1%": 1.01, "0.01%": 1.0001, "sign": -1.0, "dropped": 0.0}
TOLERANCES = {"default": {}, "tight": {"rtol": 1e-5, "atol": 1e-8}}
INPUTS = {
    "ordinary": lambda rng: rng.uniform(-3, 3),
    "on kinks": lambda rng: rng.choice([0.0, 0.0, 1.0, -1.0, 2.0]),
    "up to 1e9": lambda rng: rng.choice([-1, 1]) * 10 ** rng.uniform(0, 9),
    "down to 1e-9": lambda rng: rng.choice([-1, 1]) * 10 ** rng.uniform(-9, 0),
}
TORCH = {
    **{
        getattr(ops, n): getattr(operator, n)
        for n in ["add", "sub", "mul", "pow", "neg", "abs"]
    },
    **{
        getattr(ops, n): getattr(torch, n)
        for n in ["div", "exp", "log", "sqrt", "sin", "cos"]
    },
    **{
        getattr(ops, n): getattr(functional, n)
        for n in ["tanh", "sigmoid", "relu", "elu"]
    },
    **{getattr(ops, n): getattr(functional, n) for n in ["gelu", "silu", "softplus"]},
    ops.leaky_relu: lambda x, slope: torch.where(x > 0, x, slope * x),
    ops.step: lambda x: (x > 0) + 0 * x,
    ops.dot: lambda *xs: (lambda v, n: v[:n] @ v[n:-1] + v[-1])(
        torch.stack(xs), len(xs) // 2
    ),
    ops.mean: lambda *xs: torch.stack(xs).mean(),
    ops.maximum: lambda *xs: torch.stack(xs).amax(),
    ops.minimum: lambda *xs: torch.stack(xs).amin(),
    ops.logsumexp: lambda *xs: torch.stack(xs).logsumexp(0),
}


class ScaleGradient(torch.autograd.Function):
    @staticmethod
    def forward(context, x, factor):
        context.factor = factor
        return x.clone()

    @staticmethod
    def backward(context, upstream):
        return upstream * context.factor, None


def random_graph(rng, draw_number):
    inputs = [draw_number(rng) for _ in range(rng.randint(1, 3))]
    known, lines, size = list(inputs), [], rng.randint(2, 8)
    while len(lines) < size:
        op = rng.choice(list(TORCH))
        arguments = [
            rng.randrange(len(known)) if rng.random() < 0.8 else draw_number(rng)
            for _ in range(arity(op))
        ]
        arguments[rng.randrange(len(arguments))] = len(known) - 1
        with suppress(NumericError):
            known.append(run_line((op, arguments), known))
            lines.append((op, tuple(arguments)))
    return Expression(tuple(lines), tuple(inputs))


def mlp_loss(rng):
    """The loss of a 2-3-1 network on two rows, as a function of its 13 parameters."""
    activation = rng.choice(
        ["relu", "tanh", "sigmoid", "gelu", "elu", "silu", "softplus"]
    )
    model = nn.MLP(2, [3, 1], activation, seed=rng)
    rows = [[rng.gauss(0, 1) for _ in range(3)] for _ in range(2)]
    loss = mean((model(row[:2]) - row[2]) ** 2 for row in rows)
    index, lines = {p: i for i, p in enumerate(model.parameters())}, []
    for node in forward_order(loss):
        if node.op:
            index[node] = len(index)
            lines.append((node.op, tuple(index.get(x, x) for x in node.inputs)))
    return Expression(tuple(lines), tuple(p.data for p in model.parameters()))


def planted(graph, op, factor):
    """The graph with a user's Op in place of `op`: the same, but for its derivative."""

    def scaled(rule):
        def wrong(*operands):
            slopes = rule(*operands)
            return (
                [factor * s for s in slopes]
                if isinstance(slopes, tuple | list)
                else factor * slopes
            )

        return wrong

    rules = op.derivative
    bad = Op(
        op.name,
        op.forward,
        tuple(map(scaled, rules)) if isinstance(rules, tuple) else scaled(rules),
    )
    return Expression(
        tuple((bad if o is op else o, a) for o, a in graph.lines), graph.inputs
    ), bad


def changes_gradient(right, wrong):
    xs = [Value(x) for x in right.inputs]
    largest = defaultdict(float)
    try:
        for step in backward_steps(right(*xs)):
            flow = max(abs(step.contribution), abs(step.local) * largest[step.node])
            largest[step.input] = max(largest[step.input], flow)
        pairs = zip(xs, grad(right(*xs), xs), grad(wrong(*xs), xs), strict=True)
    except NumericError:
        return False
    return any(abs(a - b) > 1e-9 * largest[x] for x, a, b in pairs)


def torch_verdict(graph, tolerance, bad_op=None, factor=1.0):
    def run(*xs):
        known = list(xs)
        for op, arguments in graph.lines:
            y = TORCH[op](
                *(
                    known[a] if isinstance(a, int) else torch.tensor(a)
                    for a in arguments
                )
            )
            known.append(ScaleGradient.apply(y, factor) if op is bad_op else y)
        return known[-1]

    xs = [torch.tensor(x, requires_grad=True) for x in graph.inputs]
    passed = torch.autograd.gradcheck(
        run, xs, raise_exception=False, **TOLERANCES[tolerance]
    )
    return "pass" if passed else "fail"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--graphs", type=int, default=5000, help="for each kind of input"
    )
    options = parser.parse_args()
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)
    rng = random.Random(options.seed)
    print(
        "| Inputs | Code | Checks | Pass | Unsure | Fail | Op named | PyTorch fails | "
        "Tight |"
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    seconds = Counter()
    for kind in [*INPUTS, "MLP losses"]:
        tallies = {
            code: Counter() for code in ["correct", "correct, has a gradient", *BUGS]
        }
        for _ in range(
            options.graphs if kind in INPUTS else math.ceil(options.graphs / 10)
        ):
            graph = random_graph(rng, INPUTS[kind]) if kind in INPUTS else mlp_loss(rng)
            op, bug = rng.choice(graph.lines)[0], rng.choice(list(BUGS))
            wrong, bad = planted(graph, op, BUGS[bug])
            trials = [("correct", graph, ())]
            trials += (
                [(bug, wrong, (op, BUGS[bug]))]
                if changes_gradient(graph, wrong)
                else []
            )
            for code, ours, plant in trials:
                start = time.perf_counter()
                report = gradcheck(ours, ours.inputs)
                middle = time.perf_counter()
                theirs = torch_verdict(graph, "default", *plant)
                seconds.update(ours=middle - start, theirs=time.perf_counter() - middle)
                tight = torch_verdict(graph, "tight", *plant)
                outcome = [
                    "checks",
                    report.verdict,
                    f"torch {theirs}",
                    f"tight {tight}",
                ]
                tallies[code].update(outcome)
                if code == "correct" and math.isfinite(report.rows[0].analytic):
                    tallies["correct, has a gradient"].update(outcome)
                tallies[code]["named"] += report.op is bad
        for code, tally in tallies.items():
            columns = ["pass", "unsure", "fail", "named", "torch fail", "tight fail"]
            shares = " | ".join(
                f"{tally[c] / (tally['checks'] or 1):.2%}" for c in columns
            )
            print(f"| {kind} | {code} | {tally['checks']} | {shares} |", flush=True)
    print(
        f"\ngradcheck took {seconds['ours'] / seconds['theirs']:.2f} times PyTorch's "
        "time"
    )


if __name__ == "__main__":
    main()
