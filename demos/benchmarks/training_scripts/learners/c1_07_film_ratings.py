import random

from tinygrad_nn import Value, dot, mean

random.seed(5)
ratings = {
    ("ann", "alien"): 5,
    ("ann", "up"): 2,
    ("bo", "alien"): 4,
    ("bo", "heat"): 5,
    ("cy", "up"): 5,
    ("cy", "heat"): 1,
    ("di", "alien"): 2,
    ("di", "up"): 4,
}
names = sorted({name for pair in ratings for name in pair})
vec = {name: [Value(random.uniform(0.5, 1.2)) for _ in range(2)] for name in names}
params = [p for v in vec.values() for p in v]
velocity = [0.0] * len(params)
LR, BETA = 0.002, 0.8

for it in range(60):
    loss = mean([(dot(vec[u], vec[f]) - r) ** 2 for (u, f), r in ratings.items()])
    loss.backward()
    for i, p in enumerate(params):
        velocity[i] = BETA * velocity[i] - LR * p.grad
        p.data -= velocity[i]
        p.grad = 0.0
    if it % 6 == 0:
        print(f"iter {it:2d}  mse {loss.data:.4f}")
