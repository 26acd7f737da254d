import random

from tinygrad_nn import Value, dot, losses, mean, optim, softmax

random.seed(7)


def example():
    chosen = random.randrange(3)
    tokens = [[float(i == chosen), random.choice([-1.0, 1.0])] for i in range(3)]
    return tokens, int(tokens[chosen][1] > 0)


def matrix(n, m):
    return [[Value(random.gauss(0, 0.5)) for _ in range(m)] for _ in range(n)]


P = {"q": matrix(1, 2), "k": matrix(2, 2), "v": matrix(2, 2), "o": matrix(2, 2)}
SCALE = Value(2**-0.5)
opt = optim.Adam([p for M in P.values() for row in M for p in row], lr=0.03)


def logits(tokens):
    keys = [[dot(r, t) for r in P["k"]] for t in tokens]
    vals = [[dot(r, t) for r in P["v"]] for t in tokens]
    attention = softmax([dot(P["q"][0], k) * SCALE for k in keys])
    mixed = [dot(attention, [v[d] for v in vals]) for d in range(2)]
    return [dot(r, mixed) for r in P["o"]]


for step in range(150):
    batch = [example() for _ in range(6)]
    loss = mean([losses.cross_entropy(logits(t), y) for t, y in batch])
    loss.backward()
    opt.step()
    opt.zero_grad()
    if step % 15 == 0:
        print(f"step {step} | loss {loss.data:.4f}")
