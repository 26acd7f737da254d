"""How long it takes to record a program, and to run `tinygrad-nn model.py`.

Recording is timed beside PyTorch's detect_anomaly, which also notes where each op was
made. The command is timed beside plain Python.
"""

import random
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import torch

from tinygrad_nn import Value, track_source
from tinygrad_nn.engine import forward_order
from tinygrad_nn.tools.cli.scripts import run_to_backward

TRANSFORMER = Path(__file__).resolve().parent.parent / "programs" / "transformer.py"
COMMAND = ["-m", "tinygrad_nn", TRANSFORMER]


def rnn_by_comprehension(weights: list[list[Any]], inputs: list[float]) -> Any:
    """Many ops to a line."""
    h = [0.1] * len(weights)
    for x in inputs:
        sums = [sum(w * v for w, v in zip(row, h, strict=True)) for row in weights]
        h = [(z + x).tanh() for z in sums]
    return sum(h)


def rnn_by_loops(weights: list[list[Any]], inputs: list[float]) -> Any:
    """Two ops to a line, which is the hard case for a recording of lines."""
    h = [0.1] * len(weights)
    for x in inputs:
        new = []
        for row in weights:
            z: Any = x
            for w, v in zip(row, h, strict=True):
                z = z + w * v
            new.append(z.tanh())
        h = new
    return sum(h)


def seconds_to_record(
    program: Callable[..., Any],
    leaf: Callable[[float], Any],
    recording: Callable[[], AbstractContextManager[Any]],
) -> float:
    """Give the time for a forward and a backward pass."""
    numbers = random.Random(0)
    weights = [[leaf(numbers.gauss(0, 0.3)) for _ in range(16)] for _ in range(16)]
    inputs = [numbers.random() for _ in range(30)]
    start = time.perf_counter()
    with recording():
        program(weights, inputs).backward()
    return time.perf_counter() - start


def tensor(number: float) -> torch.Tensor:
    return torch.tensor(number, dtype=torch.float64, requires_grad=True)


def detect_anomaly() -> AbstractContextManager[Any]:
    """PyTorch at its best: it notes the lines, and does not look for NaN."""
    with warnings.catch_warnings(action="ignore"):
        return torch.autograd.detect_anomaly(check_nan=False)


def compare_recording() -> None:
    ways = [(Value, nullcontext), (Value, track_source), (tensor, detect_anomaly)]
    for program in rnn_by_comprehension, rnn_by_loops:
        rounds = [[seconds_to_record(program, *way) for way in ways] for _ in range(5)]
        plain, ours, theirs = map(min, zip(*rounds, strict=True))
        print(
            f"{program.__name__}: recorded in {ours:.2f} s, {ours / plain:.1f} times "
            f"its plain time, and {theirs / ours:.1f} times as fast as detect_anomaly"
        )


def seconds(*arguments: object) -> float:
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def time_pages() -> None:
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        for width in 8, 20, 67:
            root = run_to_backward(TRANSFORMER, ["--width", str(width)]).root
            nodes = len(forward_order(root))
            took = seconds(*COMMAND, "--stop", "-o", page, "--", "--width", width)
            size = page.stat().st_size / 1e6
            print(f"{nodes:9,} nodes: {took:5.1f} s, {size:4.1f} MB")


def compare_training() -> None:
    plain = seconds(TRANSFORMER, "--steps", 200)
    for which in 1, 200, "last":
        ours = seconds(*COMMAND, "--backward", which, "--", "--steps", 200)
        print(f"--backward {which}: {ours / plain:.2f} times Python's 200 steps")


def time_debugger() -> None:
    """Time pdb's first stop, and then the way back to the first letter's first line."""
    lines = TRANSFORMER.read_text("utf-8").splitlines()
    number = next(i for i, line in enumerate(lines, 1) if "x = add(W[" in line)
    for width in 8, 20, 67:
        command = [sys.executable, *COMMAND, "--debug", "--", "--width", str(width)]
        start = time.perf_counter()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, text=True, **pipes) as pdb:
            stops = (time.perf_counter() for x in pdb.stdout if x.startswith("-> "))
            first = next(stops)
            print(f"break {number}, place == 0\ncontinue", file=pdb.stdin, flush=True)
            second = next(stops)
            pdb.kill()
        print(
            f"--debug at width {width}: it stops after {first - start:.1f} s, and "
            f"reaches the first letter in {second - first:.1f} s more"
        )


if __name__ == "__main__":
    compare_recording()
    time_pages()
    compare_training()
    time_debugger()
