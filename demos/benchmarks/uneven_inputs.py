"""gradcheck with gradient=, on NumPy regressions with features up to 1e9 times apart.

A bug changes one entry of the gradient, chosen at random. The weights either match the
features, so that their own sizes differ as much, or start at 0.
"""

import argparse
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from tinygrad_nn import gradcheck

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests"))
from cases.course_code import uneven_columns

BUGS = {"correct": 1.0, "0.01%": 1.0001, "sign": -1.0, "dropped": 0.0}


def trial(rng, columns):
    """Yield each bug's name, and the report on one random problem with that bug."""
    loss, gradient, parameters = uneven_columns(
        rng, columns, logistic=rng.random() < 0.5
    )
    weights, entry = parameters["w"] * rng.integers(2), rng.integers(columns)
    for bug, factor in BUGS.items():
        factors = np.where(np.arange(columns) == entry, factor, 1.0)

        def planted(w, factors=factors):
            return gradient({"w": w})["w"] * factors

        yield bug, gradcheck(lambda w: loss({"w": w}), [weights], gradient=planted)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--problems", type=int, default=100, help="of each size")
    options = parser.parse_args()
    rng, tallies = np.random.default_rng(options.seed), defaultdict(Counter)
    for columns in (2, 10, 50):
        for _ in range(options.problems):
            for bug, report in trial(rng, columns):
                tallies[bug][report.verdict] += 1
    print("| Code | Checks | Pass | Unsure | Fail |\n|---|--:|--:|--:|--:|")
    for bug, tally in tallies.items():
        shares = " | ".join(
            f"{tally[v] / tally.total():.1%}" for v in ("pass", "unsure", "fail")
        )
        print(f"| {bug} | {tally.total()} | {shares} |")


if __name__ == "__main__":
    main()
