import numpy as np

from tinygrad_nn import Value, dot, mean, optim

rng = np.random.default_rng(2)
R = rng.normal(size=(6, 2)) @ rng.normal(size=(2, 5))
Omega = np.argwhere(rng.random(R.shape) < 0.85)
U = [[Value(v) for v in rng.normal(0, 0.5, 2)] for _ in range(6)]
V = [[Value(v) for v in rng.normal(0, 0.5, 2)] for _ in range(5)]
solvers = [optim.SGD([p for row in F for p in row], lr=0.6) for F in (U, V)]

for sweep in range(16):
    for solver in solvers:
        for _ in range(4):
            solver.zero_grad()
            f = mean([(dot(U[i], V[j]) - R[i, j]) ** 2 for i, j in Omega])
            f.backward()
            solver.step()
    if sweep % 2 == 0:
        print(f"sweep {sweep}: {f.data:.5f}")
