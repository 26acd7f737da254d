import numpy as np

from tinygrad_nn import Value

rng = np.random.default_rng(5)
n = 14
Z = rng.normal(size=(n, 2))
D = np.linalg.norm(Z[:, None] - Z[None, :], axis=2)
Y = [[Value(v) for v in rng.normal(size=2)] for _ in range(n)]

for it in range(400):
    i, j = rng.integers(n, size=2)
    d = ((Y[i][0] - Y[j][0]) ** 2 + (Y[i][1] - Y[j][1]) ** 2).sqrt()
    stress = (d - D[i, j]) ** 2
    stress.backward()
    for p in Y[i] + Y[j]:
        p.data -= 0.1 * p.grad
        p.grad = 0.0
    if it % 4 == 0:
        print(it, stress.data)
