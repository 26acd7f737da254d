import numpy as np

from tinygrad_nn import losses, nn, optim

rng = np.random.default_rng(6)
T = rng.uniform(880, 1020, 24)
P = rng.uniform(95, 130, 24)
X = np.column_stack([T, P])
Y = np.sin((T - 950) / 50) + (P - 110) / 40

net = nn.MLP(2, [6, 1], "tanh", seed=2)
opt = optim.SGD(net.parameters(), lr=0.03)

for ep in range(60):
    opt.zero_grad()
    mse = sum(losses.squared_error(net(X[i, :]), Y[i]) for i in range(24)) / 24
    mse.backward()
    opt.step()
    if ep % 10 == 0:
        print(f"ep {ep}: mse {mse.data:.5f}")
