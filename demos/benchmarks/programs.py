"""How long `tinygrad-nn model.py` takes, beside Python running the script as far."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tinygrad_nn.engine import forward_order
from tinygrad_nn.tools.cli.scripts import run_to_backward

TRANSFORMER = Path(__file__).resolve().parent.parent / "programs" / "transformer.py"


def seconds(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, *map(str, arguments)], check=True, capture_output=True
    )
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        page, command = Path(folder, "page.html"), ["-m", "tinygrad_nn", TRANSFORMER]
        for width in 8, 20, 67:
            nodes = len(
                forward_order(
                    run_to_backward(TRANSFORMER, ["--width", str(width)]).root
                )
            )
            took = seconds(*command, "-o", page, "--", "--width", width)
            print(
                f"{nodes:9,} nodes: {took:5.1f} s, {page.stat().st_size / 1e6:4.1f} MB"
            )
        ours = seconds(*command, "--backward", 500, "--", "--steps", 500)
        plain = seconds(TRANSFORMER, "--steps", 500)
        print(
            f"the 500th pass as text: {ours:.1f} s, "
            f"{ours / plain:.2f} times Python's 500 steps"
        )


if __name__ == "__main__":
    main()
