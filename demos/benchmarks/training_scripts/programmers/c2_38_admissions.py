import numpy as np

from tinygrad_nn import Value, dot, losses, mean, optim


def g(z):
    return 1 / (1 + (-z).exp())


def costFunction(theta, X, y):
    h = [g(dot(theta, list(X[i]))) for i in range(len(y))]
    return mean([losses.binary_cross_entropy(h[i], y[i]) for i in range(len(y))])


np.random.seed(4)
X = np.hstack([np.ones((30, 1)), np.random.randn(30, 2)])
y = [int(s > 0) for s in X[:, 1] + X[:, 2]]
theta = [Value(0.0) for _ in range(3)]
solver = optim.Adam(theta, lr=0.08)

for it in range(70):
    J = costFunction(theta, X, y)
    J.backward()
    solver.step()
    solver.zero_grad()
    if it % 10 == 0:
        print(f"Iteration {it} | Cost: {J.data:.4f}")
