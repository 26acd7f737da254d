import numpy as np
from engine_adnum import admat

np.random.seed(0)
x = np.linspace(-2, 2, 15).reshape(-1, 1)
y = np.sin(2 * x) + 0.02 * np.random.randn(15, 1)
S1 = 5

net = {
    "IW": admat(0.3 * np.ones((1, S1))),
    "b1": admat(np.zeros((1, S1))),
    "LW": admat(0.2 * np.ones((S1, 1))),
    "b2": admat(np.zeros((1, 1))),
}

for epoch in range(90):
    a1 = np.tanh(x @ net["IW"] + net["b1"])
    perf = np.sum((a1 @ net["LW"] + net["b2"] - y) ** 2) / len(x)
    perf.backward()
    for M in net.values():
        for w in M.flat:
            w.data -= 0.08 * w.grad
            w.grad = 0.0
    if epoch % 10 == 0:
        print(f"Epoch {epoch}/90, MSE {perf.data:.5f}")
