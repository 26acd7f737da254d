import math
import random

from micrograd.nn import MLP


class RingDataset:
    def __init__(self, size):
        self.items = []
        for i in range(size):
            radius, angle = (0.4, 1.5)[i % 2], random.uniform(0, 2 * math.pi)
            point = [radius * math.cos(angle), radius * math.sin(angle)]
            self.items.append((point, 2 * (i % 2) - 1))

    def nextBatch(self, size):
        return random.sample(self.items, size)


def main():
    random.seed(2)
    dataset, model = RingDataset(40), MLP(2, [6, 4, 1])
    for step in range(70):
        margins = [(1 - model(x) * y).relu() for x, y in dataset.nextBatch(6)]
        loss = sum(margins) / 6 + 1e-4 * sum(p * p for p in model.parameters())
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= 0.12 * p.grad
        if step % 8 == 0:
            print(f"[step {step}] loss={loss.data:.4f}")


if __name__ == "__main__":
    main()
