import random
from dataclasses import dataclass

from tinygrad_nn import mean, nn, optim


@dataclass(frozen=True)
class Config:
    steps: int = 60
    warmup: int = 40
    peak_lr: float = 0.12
    batch: int = 12


def experiment(cfg):
    rng = random.Random(1)
    xs = [[rng.gauss(0, 1) for _ in range(4)] for _ in range(60)]
    rows = [(x, x[0] - 2 * x[2] + 0.5 + rng.gauss(0, 0.1)) for x in xs]
    model = nn.Neuron(4, "linear", seed=0)
    opt = optim.SGD(model.parameters(), lr=cfg.peak_lr)
    for step in range(cfg.steps):
        opt.lr = cfg.peak_lr * min(1, (step + 1) / cfg.warmup)
        errors = [(model(x) - y) ** 2 for x, y in rng.sample(rows, cfg.batch)]
        opt.zero_grad()
        sum(errors).backward()
        opt.step()
        if step % 5 == 0:
            print(f"step {step} mse {mean(errors).data:.4g}")


experiment(Config())
