import numpy as np
from engine_adnum import admat

rng = np.random.default_rng(4)
X = rng.normal(size=(12, 2)) @ rng.normal(size=(2, 4))
X -= X.mean(axis=0)
W = admat(rng.normal(0, 0.3, (4, 2)))

for it in range(60):
    P = W @ W.T
    E = np.sum((X @ P - X) ** 2) / len(X)
    E.backward()
    G = np.array([w.grad for w in W.flat])
    G /= max(1.0, np.linalg.norm(G))
    for w, g in zip(W.flat, G, strict=True):
        w.data -= 0.04 * g
        w.grad = 0.0
    if it % 8 == 0:
        print(f"{it:3d} {E.data:.5f}")
