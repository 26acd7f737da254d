import numpy as np
from engine_adnum import AD

np.random.seed(0)
dt, N = 0.05, 20
t = dt * np.arange(1, N + 1)
xmeas = np.exp(-0.2 * t) * np.cos(2 * t) + 0.01 * np.random.randn(N)

k, c, x0, v0 = AD(2.0), AD(0.8), AD(-1.0), AD(1.0)
par = [k, c, x0, v0]


def simulate():
    x, v, out = x0, v0, []
    for _ in range(N):
        f = -k * x - c * v
        a = AD(np.clip(f.data, -50, 50))
        v = v + a * dt
        x = x + v * dt
        out.append(x)
    return np.array(out)


for it in range(60):
    r = simulate() - xmeas
    V = r @ r / N
    for p in par:
        p.grad = 0.0
    V.backward()
    for p in par:
        p.data -= 0.05 * p.grad
    if it % 10 == 0:
        print(f"{it:3d} V={V.data:.4f} k={k.data:.3f} c={c.data:.3f}")
