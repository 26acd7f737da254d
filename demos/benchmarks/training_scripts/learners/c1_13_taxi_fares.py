import random

from micrograd.engine import Value
from micrograd.nn import Module

random.seed(8)
trips = []
for _ in range(30):
    km, wait = random.uniform(0, 2), random.uniform(0, 1)
    fare = 3.5 + 1.2 * km + 0.6 * wait + random.gauss(0, 0.05)
    trips.append((Value(km), Value(wait), Value(fare)))


class Meter(Module):
    def __init__(self):
        self.rates = [Value(random.random()), Value(random.random())]
        self.base = Value(0.0)

    def __call__(self, km, wait):
        return self.rates[0] * km + self.rates[1] * wait + self.base

    def parameters(self):
        return self.rates


meter = Meter()
for epoch in range(50):
    seen = []
    for km, wait, fare in trips:
        loss = (meter(km, wait) - fare) ** 2
        meter.zero_grad()
        loss.backward()
        for p in meter.parameters():
            p.data -= 0.02 * p.grad
        seen.append(loss.data)
    if epoch % 5 == 0:
        print(f"epoch {epoch} avg loss {sum(seen) / len(seen):.4f}")
