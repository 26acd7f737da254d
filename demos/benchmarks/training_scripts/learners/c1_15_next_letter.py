import random
import string

from engine_edges import Node

random.seed(3)
words = ["anna", "hannah", "nan", "ann", "hana"]
alphabet = "." + string.ascii_lowercase
outputs = sorted(set("".join(words)) | {"."})
pairs = [(a, b) for w in words for a, b in zip("." + w, w + ".", strict=True)]
emb = {c: [Node(random.gauss(0, 0.5)) for _ in range(3)] for c in alphabet}
head = [[Node(random.gauss(0, 0.5)) for _ in range(3)] for _ in outputs]
params = [p for row in [*emb.values(), *head] for p in row]
m, v = [0.0] * len(params), [0.0] * len(params)


def nll(a, b):
    logits = [sum(w * e for w, e in zip(row, emb[a], strict=True)) for row in head]
    top = max(z.value for z in logits)
    exps = [(z - top).exp() for z in logits]
    return -(exps[outputs.index(b)] / sum(exps)).log()


for t in range(1, 121):
    loss = sum(nll(a, b) for a, b in pairs) / len(pairs)
    loss.backward()
    for i, p in enumerate(params):
        m[i] = 0.9 * m[i] + 0.1 * p.gradient
        v[i] = 0.99 * v[i] + 0.01 * p.gradient**2
        p.value -= 0.05 * (m[i] / (1 - 0.9**t)) / ((v[i] / (1 - 0.99**t)) ** 0.5 + 1e-8)
        p.gradient = 0.0
    if t % 15 == 1:
        print(t, round(loss.value, 4))
