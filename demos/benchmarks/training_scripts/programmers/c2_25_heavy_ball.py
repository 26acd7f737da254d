import numpy as np

from tinygrad_nn import Value

np.random.seed(1)
m = 24
X = np.c_[np.ones(m), np.random.randn(m, 2)]
y = (X @ [0.3, 1.5, -1.0] + 0.4 * np.random.randn(m) > 0) * 1.0
theta = np.array([Value(0.0) for _ in range(3)])
v = np.zeros(3)
alpha, mu = 0.02, 0.8

for it in range(1, 51):
    z = X @ theta
    J = sum(z[i].softplus() - z[i] * y[i] for i in range(m)) / m
    J.backward()
    g = np.array([t.grad for t in theta])
    v = mu * v - alpha * g
    for j in range(3):
        theta[j].data -= v[j]
        theta[j].grad = 0
    if it % 5 == 0:
        print(f"iter {it:3d}  J = {J.data:.4f}")
