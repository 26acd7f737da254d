# Works for a while and then throws an exception inside the library
import random

from micrograd.engine import Value

random.seed(10)
days = []
for day in range(120):
    ads, rain = random.random(), random.random()
    is_open = day != 87
    visits = (2 + 3 * ads - rain) * is_open
    days.append((Value(ads), Value(rain), Value(visits)))

w = [Value(0.1), Value(-0.1), Value(0.5)]
for epoch in range(10):
    for n, (ads, rain, visits) in enumerate(days):
        guess = w[0] * ads + w[1] * rain + w[2]
        loss = ((guess - visits) / visits) ** 2
        for p in w:
            p.grad = 0
        loss.backward()
        for p in w:
            p.data -= 0.3 * p.grad
        if n % 15 == 0:
            print(epoch, n, f"{loss.data:.4f}")
