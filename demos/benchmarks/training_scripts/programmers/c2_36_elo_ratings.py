import math
import random
from dataclasses import dataclass


@dataclass(eq=False)
class Expr:
    value: float
    links: tuple = ()
    gradient: float = 0.0

    def __add__(self, other):
        return Expr(self.value + other.value, ((self, 1.0), (other, 1.0)))

    def __mul__(self, other):
        return Expr(
            self.value * other.value, ((self, other.value), (other, self.value))
        )

    def __sub__(self, other):
        return Expr(self.value - other.value, ((self, 1.0), (other, -1.0)))

    def softplus(self):
        e = math.exp(self.value)
        return Expr(math.log1p(e), ((self, e / (1 + e)),))

    def backward(self, seed=1.0):
        self.gradient += seed
        for child, slope in self.links:
            child.backward(seed * slope)


random.seed(9)
skill = [-3.0, -1.5, 0.0, 1.5, 3.0]
rating = [Expr(0.0) for _ in skill]
recent = []
for game in range(1, 401):
    i, j = random.sample(range(5), 2)
    if random.random() > 1 / (1 + math.exp(skill[j] - skill[i])):
        i, j = j, i
    loss = (rating[j] - rating[i]).softplus()
    loss.backward()
    for r in (rating[i], rating[j]):
        r.value -= 0.1 * r.gradient
        r.gradient = 0.0
    recent.append(loss.value)
    if game % 50 == 0:
        print(game, sum(recent[-50:]) / 50)
