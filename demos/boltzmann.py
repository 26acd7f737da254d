"""A restricted Boltzmann machine recommends films.

The viewers and their tastes are generated.
"""

import random

import numpy as np
from common import panels, read_options, save

from tinygrad_nn import Value, dot, mean, nn, ops, optim

GENRES, EACH, HIDDEN = 4, 6, 6
FILMS = GENRES * EACH
options, rng = read_options(__doc__), random.Random(0)


def viewer():
    """Likes a genre or two, and in each the better films most."""
    tastes = rng.sample(range(GENRES), rng.choice([1, 2]))
    odds = [
        (0.9 - 0.08 * (i % EACH)) if i // EACH in tastes else 0.04 for i in range(FILMS)
    ]
    return coins(odds)


def coins(odds):
    return [float(rng.random() < p) for p in odds]


class Machine(nn.Module):
    def __init__(self):
        self.hidden = nn.Layer(FILMS, HIDDEN, "linear", seed=0)
        self.appeal = [Value(0.0) for _ in range(FILMS)]

    def free_energy(self, likes):
        """Low for a list of likes that the machine finds probable."""
        return -dot(self.appeal, likes) - sum(z.softplus() for z in self.hidden(likes))

    def dream(self, likes):
        """One step of Gibbs sampling: from films to tastes, and back."""
        tastes = coins(ops.sigmoid(z.data) for z in self.hidden(likes))
        columns = zip(*(neuron.w for neuron in self.hidden.neurons), strict=True)
        return coins(
            ops.sigmoid(dot(ws, tastes, b).data)
            for ws, b in zip(columns, self.appeal, strict=True)
        )


viewers, strangers = [viewer() for _ in range(400)], [viewer() for _ in range(300)]
machine = Machine()
optimizer = optim.SGD(machine.parameters(), lr=0.1, momentum=0.5)
for _ in range(10 if options.quick else 1500):
    # Contrastive divergence:
    # lower the energy of what was seen, and raise that of what was dreamt.
    batch = rng.sample(viewers, 10)
    loss = mean(
        machine.free_energy(v) - machine.free_energy(machine.dream(v)) for v in batch
    )
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

popularity, together = np.mean(viewers, axis=0), np.corrcoef(np.transpose(viewers))
scorers = {
    "most popular": lambda likes, film: popularity[film],
    "similar films": lambda likes, film: together[film] @ likes,
    "Boltzmann machine": lambda likes, film: (
        -machine.free_energy([*likes[:film], 1.0, *likes[film + 1 :]]).data
    ),
}
hits = {name: [] for name in scorers}
for likes in (likes for likes in strangers if sum(likes) > 1):
    likes[hidden := rng.choice([film for film in range(FILMS) if likes[film]])] = 0.0
    for name, score in scorers.items():
        ranked = sorted(
            (score(likes, film), film) for film in range(FILMS) if not likes[film]
        )
        hits[name].append(hidden in [film for _, film in ranked[-3:]])
for name, found in hits.items():
    print(
        f"{name}: a hidden like is in the top three for {np.mean(found):.0%} "
        f"of {len(found)} viewers"
    )

figure, (weight_plot, bars) = panels(1, 2, width=4.6, height=2.8)
weights = np.array([[w.data for w in neuron.w] for neuron in machine.hidden.neurons])
weight_plot.imshow(
    weights,
    "RdBu",
    vmin=-np.abs(weights).max(),
    vmax=np.abs(weights).max(),
    aspect="auto",
)
weight_plot.set(
    title="Weights (blue is positive)", xlabel="films, by genre", ylabel="hidden unit"
)
weight_plot.set_xticks(np.arange(GENRES) * EACH + (EACH - 1) / 2, list("ABCD"))
bars.barh(list(hits), [100 * np.mean(found) for found in hits.values()])
bars.set(title="A hidden like is in the top three", xlabel="% of held-out viewers")
save(figure, options.out / "boltzmann.png")
