import numpy as np

from tinygrad_nn import fit, nn, predict

x = np.linspace(-1, 1, 24).reshape(-1, 1)
y = 1 / (1 + 8 * x[:, 0] ** 2)

net = nn.MLP(1, [6, 1], "tanh", seed=3)
tr = fit(
    net,
    x,
    y,
    epochs=50,
    batch_size=8,
    seed=0,
    schedule=lambda e: 0.05 * 0.98**e,
    progress=False,
)
for e in range(0, 50, 7):
    print(e, tr.loss[e])
print("max error", np.max(np.abs(np.array(predict(net, x)) - y)))
