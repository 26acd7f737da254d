import numpy as np
from engine_adnum import admat

np.random.seed(7)
x = np.linspace(-3, 3, 25)
y = 2 * np.exp(-((x - 0.6) ** 2) / 0.8) + 0.03 * np.random.randn(25)
p = admat([1.0, 0.0, 0.3])
v = np.zeros(3)

for k in range(120):
    r = np.array([p[0] * (-((p[1] - xi) ** 2) / p[2].exp()).exp() for xi in x]) - y
    chi2 = r @ r / 25
    chi2.backward()
    v = 0.9 * v - 0.08 * np.array([q.grad for q in p])
    for j in range(3):
        p[j].data += v[j]
        p[j].grad = 0.0
    if k % 15 == 0:
        print(f"{k:4d}  {chi2.data:.5f}")
