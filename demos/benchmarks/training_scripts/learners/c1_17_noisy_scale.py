# Is it normal that my loss jumps around this much?
import random

from tinygrad_nn import Value

random.seed(13)
xs = [Value(random.uniform(-2, 2)) for _ in range(100)]
ys = [Value(3 * x.data - 2 + random.gauss(0, 1)) for x in xs]
lr = Value(0.01)
slope, intercept = Value(0.0), Value(0.0)
log = []

for n in range(3000):
    i = random.randrange(100)
    loss = (slope * xs[i] + intercept - ys[i]) ** 2
    loss.backward()
    for p in (slope, intercept):
        p.data -= lr.data * p.grad
        p.grad = 0
    log.append(loss.data)
    if n % 300 == 0:
        print(
            n, round(loss.data, 3), "recent", round(sum(log[-50:]) / len(log[-50:]), 3)
        )
print(slope.data, intercept.data)
