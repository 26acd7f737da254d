"""Lab 6: squeeze four sensor readings through two numbers."""

import random
from dataclasses import dataclass

from engine_edges import Node

rng = random.Random(6)


@dataclass
class Linear:
    rows: list

    @classmethod
    def make(cls, nin, nout):
        return cls([[Node(rng.gauss(0, 0.3)) for _ in range(nin)] for _ in range(nout)])

    def __call__(self, x):
        return [sum(w * v for w, v in zip(r, x, strict=True)) for r in self.rows]


def clamp(z, limit=3.0):
    return Node(max(-limit, min(limit, z.value)))


def reading():
    a, b = rng.uniform(-1, 1), rng.uniform(-1, 1)
    return [a, b, a + b, a - b]


def main():
    encode, decode = Linear.make(4, 2), Linear.make(2, 4)
    params = [p for r in encode.rows + decode.rows for p in r]
    recent = []
    for step in range(1, 1201):
        x = reading()
        back = decode([clamp(z) for z in encode(x)])
        loss = sum((r - v) ** 2 for r, v in zip(back, x, strict=True)) / 4
        for p in params:
            p.gradient = 0.0
        loss.backward()
        for p in params:
            p.value -= 0.03 * p.gradient
        recent.append(loss.value)
        if step % 100 == 0:
            print(step, round(sum(recent[-100:]) / 100, 4))


if __name__ == "__main__":
    main()
