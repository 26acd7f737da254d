"""An RNN repeats its previous input. Trained on an endless stream, in chunks."""

import random

from engine_closure import Value

random.seed(8)
H, CHUNK = 3, 5
U = [Value(random.gauss(0, 0.5)) for _ in range(H)]
W = [[Value(random.gauss(0, 0.4)) for _ in range(H)] for _ in range(H)]
V = [Value(random.gauss(0, 0.5)) for _ in range(H)]
params = U + V + [w for row in W for w in row]

h, previous, smooth = [Value(0.0) for _ in range(H)], 0.0, None
for chunk in range(400):
    h = [Value(v.data) for v in h]
    loss = 0
    for _ in range(CHUNK):
        x = random.uniform(-1, 1)
        h = [
            (U[i] * x + sum(W[i][j] * h[j] for j in range(H))).tanh() for i in range(H)
        ]
        loss += (sum(V[i] * h[i] for i in range(H)) - previous) ** 2 / CHUNK
        previous = x
    loss.backward()
    for p in params:
        p.data -= 0.1 * max(-1.0, min(1.0, p.grad))
        p.grad = 0.0
    smooth = loss.data if smooth is None else 0.9 * smooth + 0.1 * loss.data
    if chunk % 40 == 0:
        print(chunk, f"{smooth:.4f}")
