# Accuracy is fine but the loss will not go under 0.55
import random

from engine_closure import Value

random.seed(2)
centres = [(-1.5, 0), (1.5, 0), (0, 2)]
data = [
    ([random.gauss(a, 0.4), random.gauss(b, 0.4)], c)
    for c, (a, b) in enumerate(centres)
    for _ in range(10)
]
W = [[Value(random.gauss(0, 0.1)) for _ in range(3)] for _ in range(3)]


def softmax(zs):
    top = max(z.data for z in zs)
    es = [(z - top).exp() for z in zs]
    total = sum(es)
    return [e / total for e in es]


def model(x):
    return softmax([w[0] * x[0] + w[1] * x[1] + w[2] for w in W])


def cross_entropy(outputs, label):
    return -softmax(outputs)[label].log()


for epoch in range(40):
    random.shuffle(data)
    total = 0
    for x, label in data:
        loss = cross_entropy(model(x), label)
        loss.backward()
        for row in W:
            for w in row:
                w.data -= 0.2 * w.grad
                w.grad = 0
        total += loss.data
    if epoch % 4 == 0:
        print(f"epoch {epoch} loss {total / len(data):.4f}")
