import random

from engine_closure import Value

random.seed(12)
SIZES = [2, 3, 3, 3, 3, 3, 3, 3, 1]


def dense(nin, nout, squash):
    W = [[Value(random.gauss(0, 0.08)) for _ in range(nin)] for _ in range(nout)]
    b = [Value(0.0) for _ in range(nout)]

    def apply(x):
        z = [sum((W[j][i] * x[i] for i in range(nin)), b[j]) for j in range(nout)]
        return [v.tanh() for v in z] if squash else z

    return apply, [w for row in W for w in row] + b


layers, params = [], []
for k in range(len(SIZES) - 1):
    f, ps = dense(SIZES[k], SIZES[k + 1], k < len(SIZES) - 2)
    layers.append(f)
    params += ps

data = [([a, b], 0.5 + a - 0.5 * b) for a in (-1, 0, 1) for b in (-1, 1)]
for epoch in range(70):
    total = 0.0
    for x, y in data:
        h = x
        for f in layers:
            h = f(h)
        loss = (h[0] - y) ** 2
        for p in params:
            p.grad = 0.0
        loss.backward()
        for p in params:
            p.data -= 0.02 * p.grad
        total += loss.data
    if epoch % 7 == 0:
        print(epoch, total / len(data))
