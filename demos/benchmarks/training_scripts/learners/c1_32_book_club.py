import random

from micrograd.engine import Value

random.seed(17)
READERS, BOOKS, K = 6, 5, 2
taste = [[random.uniform(0, 1.5) for _ in range(K)] for _ in range(READERS)]
style = [[random.uniform(0, 1.5) for _ in range(K)] for _ in range(BOOKS)]
known = [
    (r, b, sum(taste[r][k] * style[b][k] for k in range(K)))
    for r in range(READERS)
    for b in range(BOOKS)
    if random.random() < 0.8
]
P = [[Value(random.gauss(0.2, 0.2)) for _ in range(K)] for _ in range(READERS)]
Q = [[Value(random.gauss(0.2, 0.2)) for _ in range(K)] for _ in range(BOOKS)]
reg = Value(0.002)

for epoch in range(70):
    random.shuffle(known)
    sq = 0.0
    for r, b, stars in known:
        touched = P[r] + Q[b]
        error = sum(P[r][k] * Q[b][k] for k in range(K)) - stars
        loss = error**2 + reg * sum(p * p for p in touched)
        for p in touched:
            p.grad = 0
        loss.backward()
        for p in touched:
            p.data -= 0.04 * p.grad
        sq += error.data**2
    if epoch % 10 == 0:
        print(epoch, "rmse", round((sq / len(known)) ** 0.5, 4))
