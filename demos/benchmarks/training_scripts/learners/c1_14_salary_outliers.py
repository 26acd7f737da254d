"""Exercise 9: a robust line. Salaries are in pounds, and two are typing errors."""

import random

from micrograd.engine import Value

random.seed(23)
years = [random.uniform(0, 10) for _ in range(25)]
pay = [25000 + 2000 * t + random.gauss(0, 500) for t in years]
pay[3], pay[17] = 90000, 3000
centre = sum(years) / len(years)
rows = [(Value((t - centre) / 3), Value(p)) for t, p in zip(years, pay, strict=True)]
UNIT = Value(10000.0)
w, b = Value(0.0), Value(0.0)

for epoch in range(60):
    random.shuffle(rows)
    total = 0.0
    for x, salary in rows:
        miss = w * x + b - salary / UNIT
        loss = miss.relu() + (-miss).relu()
        loss.backward()
        for p in (w, b):
            p.data -= 0.05 / (1 + 0.2 * epoch) * p.grad
            p.grad = 0
        total += loss.data
    if epoch % 6 == 0:
        print(f"epoch {epoch}: mean miss {total / len(rows) * UNIT.data:.0f}")
