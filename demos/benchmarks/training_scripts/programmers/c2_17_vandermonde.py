import numpy as np
from micrograd.engine import Value

np.random.seed(2)
x = np.linspace(0, 3, 14)
y = np.polyval([0.3, -1, 0.5, 2], x) + 0.05 * np.random.randn(x.size)
A = np.vander(x, 4)
c = np.array([Value(0.0) for _ in range(4)])
h = 0.008

for k in range(40):
    r = A @ c - y
    f = np.dot(r, r) / x.size
    for cj in c:
        cj.grad = 0
    f.backward()
    for cj in c:
        cj.data -= h * cj.grad
    if k % 4 == 0:
        print(f"{k:4d} {f.data:12.4e}")
