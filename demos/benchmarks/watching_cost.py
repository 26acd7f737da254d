"""How much longer a script takes under the command than under plain Python.

Each time is that of a whole run, less that of a run of one step. So it has the record
and the report in it, but not the start of Python or the first pass, which is recorded.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

OURS = "from tinygrad_nn import Value\nfrom tinygrad_nn.nn import MLP"
MICROGRAD = "from micrograd.engine import Value\nfrom micrograd.nn import MLP"
SCRIPT = """
import random, sys
{imports}
random.seed(0)
X = [[random.uniform(-1, 1) for _ in range({inputs})] for _ in range(64)]
model = MLP({inputs}, {widths})
parameters = model.parameters()
for step in range(int(sys.argv[1])):
    rows = random.sample(X, {rows})
    loss = sum((model(x) - x[0] * x[-1]) ** 2 for x in rows) * (1 / {rows})
    for p in parameters:
        p.grad = 0.0
    loss.backward()
    for p in parameters:
        p.data -= 0.001 * p.grad
"""
# The engine, the inputs, the layers, the rows in a pass, and the steps.
JOBS = {
    "ours, 337 weights, 32 rows a pass": (OURS, 2, [16, 16, 1], 32, 300),
    "ours, 337 weights, 1 row a pass": (OURS, 2, [16, 16, 1], 1, 5000),
    "ours, 4,801 weights, 1 row a pass": (OURS, 30, [56, 53, 1], 1, 500),
    "ours, 2 weights, 1 row a pass": (OURS, 1, [1], 1, 50_000),
    "micrograd, 337 weights, 4 rows a pass": (MICROGRAD, 2, [16, 16, 1], 4, 200),
    "micrograd, 41 weights, 4 rows a pass": (MICROGRAD, 3, [4, 4, 1], 4, 2000),
    "micrograd, 2 weights, 1 row a pass": (MICROGRAD, 1, [1], 1, 50_000),
}


def seconds(*command: object) -> float:
    """Give the least processor time of three runs."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(3):
        before = used()
        arguments = [sys.executable, *map(str, command)]
        subprocess.run(arguments, check=True, capture_output=True)
        times.append(used() - before)
    return min(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "train.py"
        watched = ["-m", "tinygrad_nn", script, "--"]
        for name, (imports, inputs, widths, rows, steps) in JOBS.items():
            text = SCRIPT.format(
                imports=imports, inputs=inputs, widths=widths, rows=rows
            )
            script.write_text(text)
            plain = seconds(script, steps) - seconds(script, 1)
            ours = seconds(*watched, steps) - seconds(*watched, 1)
            print(f"{name}: {ours / plain:.2f} times {plain:.1f} s", flush=True)


if __name__ == "__main__":
    main()
