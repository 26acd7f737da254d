"""A training step (forward, backward, SGD) in float64, here and in other libraries.

Needs micrograd, torch and jax. Every contender starts from the same weights and takes
the same steps, which is checked. The times for fit() are of whole calls: reading the
data, recording the model and shuffling count. The others get their batches ready-made.
"""

import argparse
import subprocess
import sys
import time
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import micrograd.engine
import micrograd.nn
import numpy as np
import torch
from sklearn.datasets import load_digits, make_moons

from tinygrad_nn import fit, losses, nn, optim

RATE = 0.05
WHOLE_FIT = 2000  # steps
FIRST_CALL = """
import time
start = time.perf_counter()
from tinygrad_nn import fit, losses, nn
model = nn.MLP({sizes[0]}, {sizes[1]})
fit(model, [[0.5] * {sizes[0]}] * 32, [1] * 32, losses.{loss}, epochs=1, native=True)
print(time.perf_counter() - start)
"""


@dataclass
class Job:
    X: np.ndarray
    y: np.ndarray
    widths: list[int]
    batch_size: int

    @property
    def loss(self):
        return losses.hinge if self.widths[-1] == 1 else losses.cross_entropy

    def model(self):
        return nn.MLP(self.X.shape[1], self.widths, seed=0)

    def layers(self):
        arrays = [np.array(x) for x in self.model().state_dict().values()]
        return list(zip(arrays[::2], arrays[1::2], strict=True))

    def batches(self):
        return self.X.reshape(-1, self.batch_size, self.X.shape[1]), self.y.reshape(
            -1, self.batch_size
        )


def jobs():
    moons, classes = make_moons(100, noise=0.1, random_state=0)
    digits, labels = load_digits(return_X_y=True)
    rng = np.random.default_rng(0)
    return {
        "moons": Job(moons, 2 * classes - 1, [16, 16, 1], 100),
        "digits": Job(digits[:1344] / 16, labels[:1344], [32, 10], 32),
        "784-128-10": Job(
            rng.random((128, 784)), rng.integers(10, size=128), [128, 10], 32
        ),
    }


# Each contender gives a function that trains for some epochs, and returns the last
# layer's bias.


def ours(job, native, shuffle):
    model = job.model()
    optimizer = optim.SGD(model.parameters(), RATE)

    def train(epochs):
        options = {"shuffle": shuffle, "progress": False, "native": native}
        fit(model, job.X, job.y, job.loss, optimizer, epochs, job.batch_size, **options)
        return model.parameters()[-1].data

    return train


def with_micrograd(job):
    """Moons only: it has no exp or log for the cross-entropy."""
    model = micrograd.nn.MLP(2, job.widths)
    for theirs, mine in zip(model.parameters(), job.model().parameters(), strict=True):
        theirs.data = mine.data
    rows = list(zip(job.X.tolist(), job.y.tolist(), strict=True))

    def train(epochs):
        for _ in range(epochs):
            loss = sum(
                (1 - t * model([*map(micrograd.engine.Value, x)])).relu()
                for x, t in rows
            )
            model.zero_grad()
            (loss / len(rows)).backward()
            for p in model.parameters():
                p.data -= RATE * p.grad
        return model.parameters()[-1].data

    return train


def with_torch(job):
    modules = []
    for weight, _ in job.layers():
        modules += [torch.nn.Linear(*weight.shape[::-1]), torch.nn.ReLU()]
    model = torch.nn.Sequential(*modules[:-1])
    model.load_state_dict(
        {key: torch.tensor(x) for key, x in job.model().state_dict().items()}
    )
    optimizer = torch.optim.SGD(model.parameters(), RATE)
    batches = [
        (torch.tensor(x), torch.tensor(t)) for x, t in zip(*job.batches(), strict=True)
    ]

    def train(epochs):
        for x, t in batches * epochs:
            optimizer.zero_grad()
            if job.loss is losses.hinge:
                (1 - t * model(x)[:, 0]).relu().mean().backward()
            else:
                torch.nn.functional.cross_entropy(model(x), t).backward()
            optimizer.step()
        return model[-1].bias[-1].item()

    return train


def with_jax(job, scan):
    def loss(layers, x, t):
        for weight, bias in layers[:-1]:
            x = jax.nn.relu(x @ weight.T + bias)
        out = x @ layers[-1][0].T + layers[-1][1]
        if job.loss is losses.hinge:
            return jax.nn.relu(1 - t * out[:, 0]).mean()
        return -jnp.take_along_axis(jax.nn.log_softmax(out), t[:, None], axis=1).mean()

    @jax.jit
    def step(layers, batch):
        return jax.tree.map(
            lambda p, g: p - RATE * g, layers, jax.grad(loss)(layers, *batch)
        )

    def scanned(layers, stacked, epochs):
        def epoch(layers, _):
            return jax.lax.scan(
                lambda layers, batch: (step(layers, batch), None), layers, stacked
            )

        return jax.lax.scan(epoch, layers, length=epochs)[0]

    scanned = jax.jit(scanned, static_argnums=2)
    layers, stacked = jax.tree.map(jnp.array, (job.layers(), job.batches()))
    batches = list(zip(*stacked, strict=True))

    def train(epochs):
        nonlocal layers
        if scan:
            layers = scanned(layers, stacked, epochs)
        else:
            for batch in batches * epochs:
                layers = step(layers, batch)
        return float(np.asarray(layers[-1][1])[-1])

    return train


def timed(train, epochs):
    start = time.perf_counter()
    train(epochs)
    return time.perf_counter() - start


def microseconds_a_step(job, train, seconds, fixed_cost):
    """Grow the run until it is long, also beside a call's fixed cost. Best of three."""
    epochs, enough = 1, max(seconds, 8 * timed(train, 1) if fixed_cost else 0)
    while (took := min(timed(train, epochs), timed(train, epochs))) < enough / 2:
        epochs *= 4 if took < enough / 4 else 2
    return (
        1e6 * min(took, timed(train, epochs)) / (epochs * len(job.X) / job.batch_size)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seconds", type=float, default=2, help="about the length of a timed run"
    )
    seconds = parser.parse_args().seconds
    torch.set_default_dtype(torch.float64)
    jax.config.update("jax_enable_x64", True)
    for name, job in jobs().items():
        contenders = {
            "native=True": ours(job, native=True, shuffle=False),
            "JAX, lax.scan": with_jax(job, scan=True),
            "JAX, jit step": with_jax(job, scan=False),
            "PyTorch eager": with_torch(job),
            "native=False": ours(job, native=False, shuffle=False),
            **({"micrograd": with_micrograd(job)} if name == "moons" else {}),
        }
        biases = [train(1) for train in contenders.values()]
        assert np.ptp(biases) < 1e-9, (
            f"the contenders must take the same steps: {biases}"
        )
        contenders["native=True"] = ours(job, native=True, shuffle=True)

        times = {
            who: microseconds_a_step(
                job, train, seconds, fixed_cost=who == "native=True"
            )
            for who, train in contenders.items()
        }
        print(f"\n{name:16}{'µs a step':>12}{'× native':>12}")
        for who, took in times.items():
            print(f"{who:16}{took:12,.1f}{took / times['native=True']:12,.2f}")
        whole = [
            min(
                timed(contenders[who], WHOLE_FIT * job.batch_size // len(job.X))
                for _ in range(3)
            )
            for who in ("native=True", "PyTorch eager")
        ]
        print(
            f"a whole fit of {WHOLE_FIT:,} steps: {whole[0]:.2f} s; "
            f"PyTorch {whole[1]:.2f} s"
        )
        program = FIRST_CALL.format(
            sizes=[job.X.shape[1], job.widths], loss=job.loss.__name__
        )
        first = float(subprocess.check_output([sys.executable, "-c", program]))
        print(f"first native call, import included: {first:.2f} s", flush=True)


if __name__ == "__main__":
    main()
