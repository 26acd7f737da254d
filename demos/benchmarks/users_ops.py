"""gradcheck on ops as users write them: right, and with the derivative's sign flipped.

These have undeclared kinks, two inputs, singular points, cancellation and float32. Each
is tried as an Op, and as a plain function with gradient=.
"""

import argparse
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests"))
from cases.users_ops import RULES, trials


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--points", type=int, default=350, help="for each op")
    options = parser.parse_args()
    rng = random.Random(options.seed)
    print(
        "| Ops | Code | As | Points | Pass | Unsure | Fail |\n"
        "|---|---|---|--:|--:|--:|--:|"
    )
    tallies = defaultdict(Counter)
    for kind, rules in RULES.items():
        for name, point, right, flipped in trials(rules, options.points, rng):
            for code, found, mistaken in (
                ("correct", right, "fail"),
                ("flipped", flipped, "pass"),
            ):
                for way, report in zip(("Op", "gradient="), found, strict=False):
                    tallies[kind, code, way][report.verdict] += 1
                    tallies["all", code, way][report.verdict] += 1
                    if report.verdict == mistaken:
                        print(
                            f"false verdict on {code} {name} at {point}: "
                            f"{report.reason}"
                        )
    for key, tally in sorted(tallies.items()):
        shares = " | ".join(
            f"{tally[v] / tally.total():.2%}" for v in ("pass", "unsure", "fail")
        )
        print(f"| {' | '.join(key)} | {tally.total()} | {shares} |")


if __name__ == "__main__":
    main()
