from micrograd.engine import Value
from numpy import linspace, random

random.seed(0)
x = linspace(-1, 1, 8)
F = 3.2 * x + 0.4 + 0.05 * random.randn(8)
k, F0 = Value(random.randn()), Value(0.0)

for it in range(600):
    k.grad = F0.grad = 0
    S = Value(0.0)
    for i in range(8):
        S = S + (k * x[i] + F0 - F[i]) ** 2 / 8
    S.backward()
    k.data -= 0.4 * k.grad
    F0.data -= 0.4 * F0.grad
    if it % 75 == 0:
        print(it, S.data)
print("k =", k.data, "F0 =", F0.data)
