"""Exercise 1: learn the Celsius to Fahrenheit rule (both in hundreds)."""

import random

from micrograd.engine import Value

random.seed(1)
celsius = [Value(c / 100) for c in (-40, -10, 0, 20, 37, 100)]
fahrenheit = [Value(1.8 * c.data + 0.32) for c in celsius]
w, b = Value(random.random()), Value(random.random())

for step in range(2000):
    loss = Value(0.0)
    for c, f in zip(celsius, fahrenheit, strict=True):
        loss += (w * c + b - f) ** 2
    loss.backward()
    w.data -= 0.05 * w.grad
    b.data -= 0.05 * b.grad
    w.grad = b.grad = 0.0
    if step % 200 == 0:
        print(step, loss.data)
print(f"F = {w.data:.3f} C + {100 * b.data:.1f}")
