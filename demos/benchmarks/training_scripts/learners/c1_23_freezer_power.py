# Predict a freezer's power use from two thermometers. It only learns the average.
import random

from micrograd.engine import Value

random.seed(1)
X = [[random.uniform(-2.5, -1), random.uniform(-2, -0.5)] for _ in range(12)]
Y = [0.4 * a * a - 0.5 * b for a, b in X]

W1 = [[Value(random.random()) for _ in range(2)] for _ in range(5)]
b1 = [Value(0.0) for _ in range(5)]
W2 = [Value(random.random()) for _ in range(5)]
b2 = Value(0.0)
params = [w for row in W1 for w in row] + b1 + W2 + [b2]


def forward(x):
    h = [(W1[j][0] * x[0] + W1[j][1] * x[1] + b1[j]).relu() for j in range(5)]
    return sum((W2[j] * h[j] for j in range(5)), b2)


for epoch in range(100):
    loss = sum((forward(X[i]) - Y[i]) ** 2 for i in range(len(X))) / len(X)
    for p in params:
        p.grad = 0
    loss.backward()
    for p in params:
        p.data -= 0.03 * p.grad
    if epoch % 10 == 0:
        print(epoch, loss.data)
