import math
import random

from engine_beans import Scalar


class Classifier:
    def __init__(self, features, classes):
        self.rows = [
            [Scalar(random.gauss(0, 0.1)) for _ in range(features + 1)]
            for _ in range(classes)
        ]

    def forward(self, x):
        scores = [(r[0] * x[0] + r[1] * x[1] + r[2]).exp() for r in self.rows]
        total = sum(scores)
        return [s.dividedBy(total) for s in scores]


class CrossEntropyCriterion:
    def apply(self, outputs, label):
        return sum(o.exp() for o in outputs).log().minus(outputs[label])


random.seed(1)
dataset = []
for i in range(30):
    angle = 2 * math.pi * (i % 3) / 3
    point = [
        random.gauss(2 * math.cos(angle), 0.4),
        random.gauss(2 * math.sin(angle), 0.4),
    ]
    dataset.append((point, i % 3))

classifier, criterion = Classifier(2, 3), CrossEntropyCriterion()
for epoch in range(16):
    random.shuffle(dataset)
    total = 0.0
    for point, label in dataset:
        loss = criterion.apply(classifier.forward(point), label)
        loss.backward()
        total += loss.getValue()
        for row in classifier.rows:
            for w in row:
                w.setValue(w.getValue() - 0.2 * w.getGradient())
                w.clearGradient()
    if epoch % 2 == 0:
        print("Epoch " + str(epoch) + ": " + str(total / len(dataset)))
