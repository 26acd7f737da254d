import numpy as np
from engine_adnum import admat

np.random.seed(5)
n, r, N = 3, 2, 10
K0 = np.random.randn(n, r) @ np.random.randn(r, n)
X = np.random.randn(N, n)
Y = X @ K0 + 0.8

U = admat(0.4 * np.random.randn(n, r))
V = admat(0.4 * np.random.randn(r, n))
b = admat(np.zeros(n))
K = U @ V
w = np.r_[U.ravel(), V.ravel(), b]

for k in range(60):
    R = X @ K + b - Y
    J = (R * R).sum() / N
    J.backward()
    for i in range(w.size):
        w[i].data -= 0.02 * w[i].grad
        w[i].grad = 0.0
    if k % 8 == 0:
        print(k, J.data)
