import numpy as np
from micrograd.engine import Value

np.random.seed(8)
m, n, lam, t = 18, 6, 0.15, 0.3
A = np.random.randn(m, n)
b = A @ [2, 0, 0, -1.5, 0, 0] + 0.05 * np.random.randn(m)
x = np.array([Value(0.0) for _ in range(n)])


def wthresh(z, level):
    return np.sign(z) * max(abs(z) - level, 0.0)


for k in range(45):
    r = A @ x - b
    f = r @ r / (2 * m)
    f.backward()
    if k % 6 == 0:
        print(k, f.data + lam * sum(abs(v.data) for v in x))
    for v in x:
        v.data = wthresh(v.data - t * v.grad, t * lam)
        v.grad = 0
print(np.round([v.data for v in x], 3))
