import random

from tinygrad_nn import Value, dot, mean, optim, softmax

random.seed(1)
query = [Value(random.gauss(0, 0.3)) for _ in range(2)]
value = [Value(random.gauss(0, 0.3)) for _ in range(2)]


def episode(length=4):
    k = random.randrange(length)
    tokens = [[random.gauss(0, 1), float(i == k)] for i in range(length)]
    return tokens, tokens[k][0]


def attend(tokens):
    weights = softmax([dot(query, t) for t in tokens])
    return dot(weights, [dot(value, t) for t in tokens])


opt = optim.Adam(query + value, lr=0.08)
for n in range(100):
    loss = mean([(attend(ts) - y) ** 2 for ts, y in (episode() for _ in range(8))])
    opt.zero_grad()
    loss.backward()
    opt.step()
    if n % 12 == 0:
        print(n, f"{loss:.4f}")
