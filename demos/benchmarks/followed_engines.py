"""Follow the planted engines under a small network and under the transformer demo.

A mistake shows if the model's gradients differ from those of the same engine without
it. It is found if the first wrong step is an op that uses the planted method, and names
that method; or, for a fault of the whole pass, if the cause is that fault.
"""

import argparse
import random
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests"))
from cases.followed_engines import follow, is_found
from cases.planted_engines import STYLES, single_slips


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--width", type=int, default=8, help="of the transformer")
    parser.add_argument("--models", nargs="+", default=["network", "transformer"])
    parser.add_argument("--sample", type=int, help="so many mistakes for each style")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Model | Right engines | Accused | Planted | Show | Found | Slowest |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for model in options.models:
        tally, slowest = Counter(), 0.0
        for style in STYLES:
            cases = list(single_slips(style))
            cases = random.Random(options.seed).sample(
                cases, options.sample or len(cases)
            )
            for slips in [[], *cases]:
                start = time.perf_counter()
                with tempfile.TemporaryDirectory() as folder:
                    shows, step = follow(
                        model, style, slips, options.seed, options.width, folder
                    )
                slowest = max(slowest, time.perf_counter() - start)
                tally.update(
                    planted=bool(slips), shows=shows, accused=bool(step and not slips)
                )
                tally["found"] += shows and is_found(step, slips)
                if (shows or step) and not is_found(step, slips):
                    print(
                        f"{style}: planted {slips}, found "
                        f"{step and (step.kind, step.method)}"
                    )
        found = f"{tally['found'] / tally['shows']:.1%}"
        counts = [
            len(STYLES),
            tally["accused"],
            tally["planted"],
            tally["shows"],
            found,
        ]
        print(
            f"| {model} | {' | '.join(map(str, counts))} | {slowest:.1f} s |",
            flush=True,
        )


if __name__ == "__main__":
    main()
