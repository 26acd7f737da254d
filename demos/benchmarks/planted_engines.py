"""check_engine on small engines in several styles: right, and with planted mistakes.

A class counts as named rightly only if its findings are exactly the mistakes that were
planted.
"""

import argparse
import random
import sys
import time
from collections import Counter
from pathlib import Path

from tinygrad_nn import check_engine

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests"))
from cases.planted_engines import (
    STYLES,
    engine,
    named,
    planted,
    several_slips,
    single_slips,
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--mixes", type=int, default=100, help="for each style and count"
    )
    options = parser.parse_args()
    rng, slowest = random.Random(options.seed), 0.0
    print("Right engines:", [check_engine(engine(style)).verdict for style in STYLES])
    print(
        "| Mistakes | Classes | Fail | Named rightly | The rest postponed | "
        "A wrong name |"
    )
    print("|--:|--:|--:|--:|--:|--:|")
    for count in (1, 2, 3):
        tally = Counter()
        for style in STYLES:
            mixes = (several_slips(style, count, rng) for _ in range(options.mixes))
            for slips in single_slips(style) if count == 1 else mixes:
                start = time.perf_counter()
                report = check_engine(engine(style, slips))
                slowest = max(slowest, time.perf_counter() - start)
                found, wanted = named(report), planted(slips)
                is_postponed = all(
                    where in report.postponed for _, where in wanted - found
                )
                tally["classes"] += 1
                tally["fail"] += report.verdict == "fail"
                tally["right"] += found == wanted
                tally["postponed"] += found < wanted and is_postponed
                tally["wrong"] += bool(found - wanted)
                if found - wanted or not is_postponed:
                    print(f"{style}: planted {slips}, found {sorted(found)}")
        columns = ["fail", "right", "postponed", "wrong"]
        shares = " | ".join(
            f"{tally[column] / tally['classes']:.1%}" for column in columns
        )
        print(f"| {count} | {tally['classes']} | {shares} |")
    print(f"The slowest check took {slowest:.2f} s")


if __name__ == "__main__":
    main()
