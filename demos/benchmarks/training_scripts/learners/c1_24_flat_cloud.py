import numpy as np
from engine_edges import Node

rng = np.random.default_rng(1)
X = rng.normal(size=(10, 2)) @ rng.normal(size=(2, 4)) * 0.6
W = np.array([[Node(float(v)) for v in row] for row in rng.normal(0, 0.3, (4, 2))])


class RMSprop:
    def __init__(self, params, lr):
        self.lr = lr
        self.square = dict.fromkeys(params, 0.0)

    def step(self):
        for p in self.square:
            g, p.gradient = p.gradient, 0.0
            self.square[p] = 0.9 * self.square[p] + 0.1 * g * g
            p.value -= self.lr * g / (self.square[p] ** 0.5 + 1e-8)


opt = RMSprop(W.flatten(), 0.01)
for epoch in range(150):
    loss = ((X @ W @ W.T - X) ** 2).sum() / X.size
    loss.backward()
    opt.step()
    if epoch % 15 == 0:
        print(f"epoch {epoch:3d}: {loss.value:.5f}")
