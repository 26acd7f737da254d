from functools import cache
from random import Random

from tinygrad_nn import Value, mean, optim

rng = Random(10)
sample = tuple(rng.gauss(1.5, 0.5) for _ in range(25))
mu, log_sigma = Value(0.0), Value(0.3)


@cache
def sigma():
    return log_sigma.exp()


def surprise(x):
    return 0.5 * ((x - mu) / sigma()) ** 2 + sigma().log()


sgd = optim.SGD([mu, log_sigma], lr=0.1)
for n in range(70):
    nll = mean(list(map(surprise, sample)))
    sgd.zero_grad()
    nll.backward()
    sgd.step()
    if n % 10 == 0:
        print(f"{n}: nll {nll.data:.4f} mu {mu.data:.3f} log sd {log_sigma.data:.3f}")
