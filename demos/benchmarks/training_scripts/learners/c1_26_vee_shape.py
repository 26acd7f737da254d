import random
from dataclasses import dataclass

from micrograd.nn import MLP


@dataclass
class Config:
    steps: int = 110
    lr: float = 0.08
    l2: float = 1e-4
    batch: int = 6
    seed: int = 1


def main(cfg):
    random.seed(cfg.seed)
    rows = [[random.uniform(-1, 1), random.uniform(-1, 1)] for _ in range(40)]
    net = MLP(2, [6, 4, 1])
    for step in range(cfg.steps):
        batch = random.sample(rows, cfg.batch)
        mse = sum((net(x) - abs(x[0] - x[1])) ** 2 for x in batch) / cfg.batch
        loss = mse + cfg.l2 * sum(p * p for p in net.parameters())
        net.zero_grad()
        loss.backward()
        rate = cfg.lr * (1 - 0.8 * step / cfg.steps)
        for p in net.parameters():
            p.data -= rate * p.grad
        if step % 10 == 0:
            print(f"step {step} loss {loss.data:.4f}")


if __name__ == "__main__":
    main(Config())
