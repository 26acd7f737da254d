"""Lab: estimate g from pendulum periods, T = 2 pi sqrt(L / g) + reaction time."""

import math
import random

from tinygrad_nn import Value, mean

random.seed(4)
TWO_PI = Value(2 * math.pi)
lengths = [Value(v) for v in (0.2, 0.5, 0.8, 1.2, 1.6, 2.0)]
periods = [
    Value(2 * math.pi * math.sqrt(v.data / 9.81) + 0.1 + random.gauss(0, 0.005))
    for v in lengths
]
tops = [TWO_PI * length.sqrt() for length in lengths]
log_g, delay = Value(1.0), Value(0.0)

for step in range(1200):
    g = log_g.exp()
    loss = mean(
        [
            (top / g.sqrt() + delay - t) ** 2
            for top, t in zip(tops, periods, strict=True)
        ]
    )
    log_g.grad = delay.grad = 0.0
    loss.backward()
    log_g.data -= 0.05 * log_g.grad
    delay.data -= 0.05 * delay.grad
    if step % 120 == 0:
        print(f"{step:4d} loss {loss.data:.6f} g {g.data:.3f}")
