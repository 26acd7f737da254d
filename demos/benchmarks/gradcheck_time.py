"""gradcheck's time, right and wrong, beside central differences and PyTorch's check.

Central differences move each entry in place, and compare once at the end. PyTorch
checks the same NumPy functions through a torch.autograd.Function, in its slow and its
fast mode. When the fast mode fails, it runs the slow one to name the entry. Each time
is the best of a few runs.
"""

import argparse
import random
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch

from tinygrad_nn import Op, gradcheck, losses, mean, nn, ops

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests"))
from cases.course_code import character_rnn, max_pool, two_layers, uneven_columns

PROBLEMS = {
    "two layers": [(two_layers, 32), (two_layers, 320)],
    "character RNN": [(character_rnn, 20), (character_rnn, 50)],
    "max-pooling": [(max_pool, 6), (max_pool, 30)],
    "least squares": [(uneven_columns, 1000), (uneven_columns, 5000)],
}
H = 1e-6


def timed(run):
    """The best time of up to five runs within a second, and the result."""
    times = []
    while len(times) < 5 and sum(times) < 1:
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
    return min(times), result


def central_differences(loss, gradient, parameters):
    claims, is_right = gradient(parameters), True
    for key, array in parameters.items():
        flat, slopes = array.reshape(-1), np.empty(array.size)
        for i, x in enumerate(flat.tolist()):
            flat[i] = x + H
            up = loss(parameters)
            flat[i] = x - H
            slopes[i] = (up - loss(parameters)) / (2 * H)
            flat[i] = x
        is_right &= np.allclose(claims[key].ravel(), slopes, rtol=1e-5, atol=1e-7)
    return is_right


def pytorch(loss, gradient, parameters, fast_mode):
    def named(tensors):
        return {
            key: x.detach().numpy() for key, x in zip(parameters, tensors, strict=True)
        }

    class Loss(torch.autograd.Function):
        @staticmethod
        def forward(context, *tensors):
            context.save_for_backward(*tensors)
            return torch.tensor(loss(named(tensors)))

        @staticmethod
        def backward(context, upstream):
            claims = gradient(named(context.saved_tensors))
            return tuple(upstream * torch.tensor(claims[key]) for key in parameters)

    tensors = [torch.tensor(x, requires_grad=True) for x in parameters.values()]
    options = {
        "raise_exception": False,
        "check_undefined_grad": False,
        "fast_mode": fast_mode,
    }
    return torch.autograd.gradcheck(Loss.apply, tensors, **options)


def with_bugs(gradient, parameters, rng):
    """The gradient as it is, with one array negated, and with one entry 1% larger."""
    key = rng.choice(list(parameters))
    one_entry = np.ones(parameters[key].shape)
    one_entry.flat[rng.choice(np.flatnonzero(gradient(parameters)[key]))] = 1.01

    def scaled(factor, parameters):
        claims = gradient(parameters)
        return claims | {key: claims[key] * factor}

    return {
        "right": gradient,
        "a sign": partial(scaled, -1),
        "one entry": partial(scaled, one_entry),
    }


def numpy_code(seed):
    print(
        "| Code | Entries | Gradient | Ours, ms | Central | PyTorch | PyTorch, fast |"
    )
    print("|---|--:|---|--:|--:|--:|--:|")
    rng = np.random.default_rng(seed)
    for name, sizes in PROBLEMS.items():
        for make, size in sizes:
            loss, right, parameters = make(rng, size)
            entries = sum(x.size for x in parameters.values())
            for bug, gradient in with_bugs(right, parameters, rng).items():
                ours, report = timed(
                    partial(gradcheck, loss, parameters, gradient=gradient)
                )
                cells = [f"{1000 * ours:.0f} ({report.verdict})"]
                modes = [partial(pytorch, fast_mode=mode) for mode in (False, True)]
                for peer in central_differences, *modes:
                    seconds, passed = timed(partial(peer, loss, gradient, parameters))
                    cells.append(
                        f"{seconds / ours:.1f}"
                        f"{'' if passed == (bug == 'right') else '*'}"
                    )
                print(
                    f"| {name} | {entries:,} | {bug} | {' | '.join(cells)} |",
                    flush=True,
                )
    print("\nA peer's figure is its time over ours. A star marks a wrong verdict.\n")


def values_by_central_differences(loss, parameters):
    for parameter in parameters:
        x = parameter.data
        for parameter.data in x + H, x - H:
            loss()
        parameter.data = x


def networks(seed):
    print("| Network | Parameters | Ours, s | Central |\n|---|--:|--:|--:|")
    wrong = Op("wrong tanh", ops.tanh.forward, lambda x: 1.01 * ops.tanh_derivative(x))
    for width, activation in (30, ops.relu), (30, ops.tanh), (30, wrong):
        model, rng = (
            nn.MLP(2, [width, width, 1], activation, seed=seed),
            random.Random(seed),
        )
        rows = [[rng.gauss(0, 1) for _ in range(3)] for _ in range(10)]

        def loss(model=model, rows=rows):
            return mean((model(row[:2]) - row[2]) ** 2 for row in rows)

        parameters = model.parameters()
        ours, report = timed(
            lambda loss=loss, xs=parameters: gradcheck(lambda: loss(), xs)
        )
        central, _ = timed(partial(values_by_central_differences, loss, parameters))
        cells = f"{ours:.2f} ({report.verdict}) | {central / ours:.0f}"
        print(f"| {activation.name} | {len(parameters):,} | {cells} |", flush=True)


def growth(seed):
    rng = random.Random(seed)

    def rnn(weights, xs):
        state = 0.0
        for x in xs:
            state = (weights[0] * state + weights[1] * x + weights[2]).tanh()
        return state

    for size in 100, 1000, 10_000:
        xs = [rng.gauss(0, 1) for _ in range(size)]
        for name, fn, inputs, wrt in [
            ("logits of cross_entropy", losses.cross_entropy, [xs, 0], ["logits"]),
            ("steps of an RNN", rnn, [[0.9, 0.5, 0.1], xs], None),
        ]:
            seconds, report = timed(partial(gradcheck, fn, inputs, wrt=wrt))
            print(f"{size:,} {name}: {report.verdict}, {seconds:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)
    numpy_code(seed)
    networks(seed)
    growth(seed)


if __name__ == "__main__":
    main()
