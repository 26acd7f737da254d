"""Demo for lecture 5: a heavy ball rolls down Rosenbrock's valley."""

import random

from micrograd.engine import Value

random.seed(2)
A, B = Value(1.0), Value(100.0)
x, y = Value(-1.2 + random.gauss(0, 0.01)), Value(1.0)
vx = vy = 0.0

for t in range(3000):
    f = (A - x) ** 2 + B * (y - x**2) ** 2
    x.grad, y.grad = 0, 0
    f.backward()
    vx = 0.9 * vx - 0.0008 * x.grad
    vy = 0.9 * vy - 0.0008 * y.grad
    x.data += vx
    y.data += vy
    if t % 300 == 0:
        print(f"t={t:4d} f={f.data:.3e} at ({x.data:.3f}, {y.data:.3f})")
