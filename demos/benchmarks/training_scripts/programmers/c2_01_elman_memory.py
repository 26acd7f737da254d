import random

from tinygrad_nn import Value, dot

random.seed(4)
H, T = 3, 4
shapes = {"W": H, "U": H * H, "b": H, "C": H, "d": 1}
P = {k: [Value(random.gauss(0, 0.4)) for _ in range(n)] for k, n in shapes.items()}
seqs = [[random.uniform(-1, 1) for _ in range(T)] for _ in range(16)]


def run(u):
    h = [0.0] * H
    for t in range(T):
        h = [
            (dot(P["U"][i * H : i * H + H], h, P["b"][i]) + P["W"][i] * u[t]).tanh()
            for i in range(H)
        ]
    return dot(P["C"], h, P["d"][0])


for k in range(80):
    for block in P.values():
        for p in block:
            p.grad = 0.0
    E = sum((run(u) - u[-2]) ** 2 for u in seqs) / len(seqs)
    E.backward()
    for name in ("W", "b", "C", "d"):
        for p in P[name]:
            p.data -= 0.15 * p.grad
    if k % 10 == 0:
        print(k, E.data)
