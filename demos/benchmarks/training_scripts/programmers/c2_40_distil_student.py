import random

from tinygrad_nn import losses, mean, nn, optim

random.seed(7)
X = [[random.gauss(0, 1), random.gauss(0, 1)] for _ in range(20)]
hard = [int(a + 0.5 * b + random.gauss(0, 0.4) > 0) for a, b in X]


def train(name, model, targets):
    opt = optim.SGD(model.parameters(), lr=0.1, momentum=0.8, weight_decay=1e-3)
    for n in range(45):
        loss = mean(list(map(losses.binary_cross_entropy, map(model, X), targets)))
        opt.zero_grad()
        loss.backward()
        opt.step()
        if n % 11 == 0:
            print(name, n, round(loss.data, 4))
    return model


teacher = train("teacher", nn.MLP(2, [8, 1], seed=0), hard)
soft = [(teacher(x) / 2).sigmoid().data for x in X]
train("student", nn.MLP(2, [1], seed=1), soft)
