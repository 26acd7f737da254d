import numpy as np
from engine_adnum import admat

np.random.seed(3)
K, N = 3, 18
lab = np.arange(N) % K
C = np.array([[1.5, 0], [-1, 1.2], [-1, -1.2]])
X = np.c_[C[lab] + 0.7 * np.random.randn(N, 2), np.ones(N)]
B = admat(np.zeros((3, K)))


def softmax(z):
    e = np.exp(z - max(v.data for v in z))
    return e / e.sum()


for it in range(60):
    Z = X @ B
    dev = -sum(softmax(Z[n])[lab[n]].log() for n in range(N)) / N
    for b in B.flat:
        b.grad = 0.0
    dev.backward()
    for b in B.flat:
        b.data -= 0.4 * b.grad
    if it % 10 == 0:
        print(it, dev.data)
