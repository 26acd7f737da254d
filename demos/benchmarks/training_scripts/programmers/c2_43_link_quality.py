import numpy as np
from micrograd.engine import Value

np.random.seed(9)
val = np.vectorize(Value, otypes=[object])
poslin = np.vectorize(lambda v: v.relu(), otypes=[object])

N, nh = 16, 5
G = np.random.uniform(-3.0, -0.5, (N, 2))  # channel gains, dB
q = 1 + 0.5 * G.min(axis=1)

W1, b1 = val(np.random.rand(2, nh)), val(np.zeros(nh))
W2, b2 = val(np.random.rand(nh)), val(np.ones(1))
theta = np.concatenate([W1.ravel(), b1, W2, b2])

for it in range(50):
    e = poslin(G @ W1 + b1) @ W2 + b2 - q
    J = (e @ e) / N
    J.backward()
    for w in theta:
        w.data = w.data - 0.04 * w.grad
        w.grad = 0
    if it % 7 == 0:
        print("it", it, "J", J.data)
