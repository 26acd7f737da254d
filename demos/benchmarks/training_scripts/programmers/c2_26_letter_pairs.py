import random
from itertools import chain, pairwise
from string import ascii_lowercase

from tinygrad_nn import Value, losses, mean, nn, optim

random.seed(0)
text = "abracadabraabracadabra"
targets = sorted(set(text))
E = {c: [Value(random.gauss(0, 0.5)) for _ in range(3)] for c in ascii_lowercase}
readout = nn.Layer(3, len(targets), "linear")
opt = optim.Adam([*chain(*E.values()), *readout.parameters()], lr=0.06)


def cost(a, b):
    return losses.cross_entropy(readout(E[a]), targets.index(b))


for n in range(60):
    loss = mean([cost(*pair) for pair in pairwise(text)])
    loss.backward()
    opt.step()
    opt.zero_grad()
    if n % 10 == 0:
        print(n, loss.data)
