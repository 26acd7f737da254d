import numpy as np

from tinygrad_nn import mean, nn, optim

rng = np.random.default_rng(0)
X = rng.uniform(-1, 1, (16, 2))
source = np.tanh(2 * X[:, 0]) + X[:, 1]
target = 0.5 - 0.8 * source
net = nn.MLP(2, [6, 1], "tanh", seed=1)


def train(tag, params, y, steps):
    opt = optim.Adam(params, lr=0.04)
    for k in range(steps):
        net.zero_grad()
        loss = mean([(net(X[i]) - y[i]) ** 2 for i in range(len(y))])
        loss.backward()
        opt.step()
        if k % 12 == 0:
            print(tag, k, f"{loss.data:.4f}")


train("pretrain", net.parameters(), source, 50)
train("probe", net.layers[-1].parameters(), target, 80)
