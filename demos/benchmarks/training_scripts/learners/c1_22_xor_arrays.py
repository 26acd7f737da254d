import numpy as np

from tinygrad_nn import Value

np.random.seed(0)
wrap = np.vectorize(Value, otypes=[object])
tanh = np.vectorize(lambda v: v.tanh(), otypes=[object])

X = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
y = np.array([0.0, 1.0, 1.0, 0.0])
W1, b1 = wrap(np.full((2, 4), 0.5)), wrap(np.zeros(4))
W2, b2 = wrap(np.full(4, 0.5)), wrap(np.zeros(1))
params = [*W1.flat, *b1, *W2, *b2]

for epoch in range(1000):
    out = tanh(X @ W1 + b1) @ W2 + b2
    loss = np.mean((out - y) ** 2)
    loss.backward()
    for p in params:
        p.data -= 0.1 * p.grad
        p.grad = 0.0
    if epoch % 100 == 0:
        print(f"{epoch:4d} {loss.data:.5f}")
print("predictions", [round(o.data, 2) for o in out])
