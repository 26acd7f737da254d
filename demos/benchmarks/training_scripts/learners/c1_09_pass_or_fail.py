"""Exercise 4: will a student pass? Logistic regression, one student at a time."""

import random

from engine_edges import Node

random.seed(11)
students = []
for _ in range(40):
    study, sleep = random.gauss(0, 1), random.gauss(0, 1)
    students.append(
        ([study, sleep], int(2 * study + sleep + random.gauss(0.5, 0.6) > 0))
    )


class Classifier:
    def __init__(self, n):
        self.weights = [Node(random.gauss(0, 0.1)) for _ in range(n)]
        self.bias = Node(0.0)

    def prob(self, x):
        z = sum((w * v for w, v in zip(self.weights, x, strict=True)), self.bias)
        return z.sigmoid()

    def reset(self):
        for w in self.weights:
            w.gradient = 0.0

    def learn(self, rate):
        for p in [*self.weights, self.bias]:
            p.value -= rate * p.gradient


clf = Classifier(2)
for epoch in range(40):
    random.shuffle(students)
    total = 0.0
    for x, passed in students:
        p = clf.prob(x)
        loss = -((p if passed else 1 - p) + 1e-9).log()
        clf.reset()
        loss.backward()
        clf.learn(0.05)
        total += loss.value
    if epoch % 4 == 0:
        print(f"epoch {epoch}: {total / len(students):.4f}")
