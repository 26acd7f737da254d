import numpy as np
from micrograd.engine import Value

np.random.seed(11)
N, M = 500, 4
u = np.random.randn(N)
d = np.convolve(u, [1.2, -0.9, 0.5, 0.2])[:N] + 0.5 * np.random.randn(N)
w = [Value(0.0) for _ in range(M)]
e2 = np.zeros(N)

for n in range(M, N):
    e = sum(w[k] * u[n - k] for k in range(M)) - d[n]
    J = e * e
    J.backward()
    e2[n] = J.data
    for k in range(M):
        w[k].data -= 0.01 * w[k].grad
        w[k].grad = 0
    if n % 50 == 49:
        print(n, e2[n - 45 : n + 1].mean())
