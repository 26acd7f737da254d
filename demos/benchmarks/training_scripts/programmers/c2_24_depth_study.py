import numpy as np

from tinygrad_nn import Value, dot, mean

rs = np.random.RandomState(3)
L, D, sigma = 8, 4, 0.12
X = rs.randn(10, D)
y = 1 + X[:, 0] - X[:, 1]
W = [[[Value(w) for w in sigma * rs.randn(D)] for _ in range(D)] for _ in range(L)]
B = [[Value(0.0) for _ in range(D)] for _ in range(L)]
out = [Value(w) for w in 0.5 * rs.randn(D)]
allp = [*np.ravel(W), *np.ravel(B), *out]


def f(x):
    a = list(x)
    for d in range(L):
        a = [dot(W[d][j], a, B[d][j]).softplus() for j in range(D)]
    return dot(out, a)


for it in range(50):
    loss = mean([(f(X[n]) - y[n]) ** 2 for n in range(10)])
    for p in allp:
        p.grad = 0
    loss.backward()
    for p in allp:
        p.data -= 0.05 * p.grad
    if it % 7 == 0:
        print(it, f"{loss:.5f}")
