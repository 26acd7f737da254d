"""A recurrent network that must remember the first of twelve numbers, in plain + and *.

Run it to train it. To see a backward pass:
    tinygrad-nn demos/programs/rnn.py -o rnn.html
"""

import random

from tinygrad_nn import Value, optim

SIZE, LENGTH = 4, 12
random.seed(0)

U = [Value(random.gauss(0, 1)) for _ in range(SIZE)]  # from the input to the state h
W = [[Value(random.gauss(0, 0.3)) for _ in range(SIZE)] for _ in range(SIZE)]  # h to h
V = [Value(random.gauss(0, 0.5)) for _ in range(SIZE)]  # from h to the answer
optimizer = optim.Adam([*U, *V, *(w for row in W for w in row)], lr=0.02)


def weigh(ws, xs):
    return sum(w * x for w, x in zip(ws, xs, strict=True))


right = []
for _ in range(600):
    xs = [random.choice([-1, 1]), *(random.gauss(0, 0.2) for _ in range(LENGTH - 1))]
    h = [0.0] * SIZE
    for x in xs:
        h = [(u * x + weigh(row, h)).tanh() for u, row in zip(U, W, strict=True)]
    answer = weigh(V, h)
    loss = (answer - xs[0]) ** 2
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    right.append(answer.data * xs[0] > 0)

print(f"It recalls the first sign in {sum(right[:20])} of its first 20 tries,", end=" ")
print(f"and in {sum(right[-20:])} of its last 20.")
