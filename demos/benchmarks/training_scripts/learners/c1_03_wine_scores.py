import random

from micrograd.nn import MLP

random.seed(5)
X = [[random.uniform(-1, 1) for _ in range(2)] for _ in range(32)]
Y = [abs(acid) + 0.5 * sugar for acid, sugar in X]
model = MLP(2, [6, 1])
BATCH, EVERY = 2, 4

count = 0
for epoch in range(35):
    order = random.sample(range(len(X)), len(X))
    total = 0.0
    for at in range(0, len(X), BATCH):
        loss = sum((model(X[i]) - Y[i]) ** 2 for i in order[at : at + BATCH]) / BATCH
        (loss / EVERY).backward()
        total += loss.data
        count += 1
        if count % EVERY == 0:
            for p in model.parameters():
                p.data -= 0.1 * p.grad
            model.zero_grad()
    if epoch % 5 == 0:
        print(f"epoch {epoch} loss {total * BATCH / len(X):.4f}")
