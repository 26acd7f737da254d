import numpy as np
from micrograd.engine import Value

np.random.seed(1)
S = np.linspace(0.2, 5, 14)
rate = 2 * S / (0.9 + S) + 0.03 * np.random.randn(14)
p = [Value(1.0), Value(2.0)]


def sse():
    return sum((p[0] * S[i] / (p[1] + S[i]) - rate[i]) ** 2 for i in range(14))


for k in range(40):
    p[0].grad = p[1].grad = 0
    f = sse()
    f.backward()
    x0, g = np.array([q.data for q in p]), np.array([q.grad for q in p])
    t = 0.2
    for _ in range(25):
        p[0].data, p[1].data = x0 - t * g
        if sse().data <= f.data - 1e-4 * t * (g @ g):
            break
        t /= 2
    if k % 5 == 0:
        print(f"{k:3d}  f={f.data:.5f}  step={t:.3f}")
