"""A small transformer that learns to spell, in plain + and *.

Run it to train it. To see a backward pass:
    tinygrad-nn demos/programs/transformer.py -o transformer.html
"""

import argparse
import random

from tinygrad_nn import Value, optim

WORDS = ["red", "green", "blue", "yellow", "orange", "pink"]
LETTERS = [".", *sorted(set("".join(WORDS)))]  # a point begins and ends a word

parser = argparse.ArgumentParser()
parser.add_argument("--width", type=int, default=8, help="how many numbers per letter")
parser.add_argument("--steps", type=int, default=300)
options = parser.parse_args()
random.seed(0)


def matrix(m, n):  # m rows of n weights
    return [[Value(random.gauss(0, n**-0.5)) for _ in range(n)] for _ in range(m)]


def times(rows, x):
    return [sum(w * v for w, v in zip(row, x, strict=True)) for row in rows]


def unit(x):
    length = (sum(v * v for v in x) / len(x) + 1e-5) ** 0.5
    return [v / length for v in x]


def softmax(scores):
    top = max(score.data for score in scores)
    sizes = [(score - top).exp() for score in scores]
    total = sum(sizes)
    return [size / total for size in sizes]


def add(xs, ys):
    return [x + y for x, y in zip(xs, ys, strict=True)]


def block(letter, place, keys, values):
    x = add(W["letter"][letter], W["place"][place])
    n = unit(x)
    query = times(W["query"], n)
    keys.append(times(W["key"], n))
    values.append(times(W["value"], n))
    scores = [s / width**0.5 for s in times(keys, query)]
    shares = softmax(scores)
    mixed = times(zip(*values, strict=True), shares)
    x = add(x, mixed)
    hidden = [h.relu() for h in times(W["up"], unit(x))]
    x = add(x, times(W["down"], hidden))
    return times(W["out"], x)


def spell(start):
    word, keys, values = "." + start, [], []
    for i in range(8):
        logits = [z.data for z in block(LETTERS.index(word[i]), i, keys, values)]
        word += LETTERS[logits.index(max(logits))] if i == len(word) - 1 else ""
    return word.split(".")[1]


width, letters = options.width, len(LETTERS)
shapes = {"letter": (letters, width), "place": (8, width), "out": (letters, width)}
shapes |= dict.fromkeys(["query", "key", "value"], (width, width))
shapes |= {"up": (2 * width, width), "down": (width, 2 * width)}
W = {name: matrix(*shape) for name, shape in shapes.items()}
optimizer = optim.Adam([w for rows in W.values() for row in rows for w in row], lr=0.01)

for step in range(options.steps):
    tokens = [LETTERS.index(c) for c in f".{WORDS[(step + 3) % len(WORDS)]}."]
    keys, values, losses = [], [], []
    for place in range(len(tokens) - 1):
        logits = block(tokens[place], place, keys, values)
        losses.append(-softmax(logits)[tokens[place + 1]].log())
    loss = sum(losses) / len(losses)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

print("From each first letter it spells:", *(spell(word[0]) for word in WORDS))
