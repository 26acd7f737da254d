"""How gradcheck's time grows with a network's parameters, on a loss over 10 rows."""

import argparse
import random
import time

from tinygrad_nn import gradcheck, mean, nn


def measure(width, activation, order, seed):
    model, rng = nn.MLP(2, [width, width, 1], activation, seed=seed), random.Random(seed)
    rows = [[rng.gauss(0, 1) for _ in range(3)] for _ in range(10)]

    def loss():
        return mean((model(row[:2]) - row[2]) ** 2 for row in rows)

    start = time.perf_counter()
    report = gradcheck(loss, model.parameters(), order)
    seconds = time.perf_counter() - start
    print(f"{activation}, {len(model.parameters())} parameters: {report.verdict}, {seconds:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--widths", type=int, nargs="+", default=[16, 56])
    parser.add_argument("--order", type=int, default=1)
    options = parser.parse_args()
    for activation in ("relu", "tanh"):
        for width in options.widths:
            measure(width, activation, options.order, options.seed)


if __name__ == "__main__":
    main()
