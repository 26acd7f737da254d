"""fit(steps=...) counts batches, and may end in mid-epoch."""

import pytest
from helpers import data_of
from pytest import approx

from tinygrad_nn import fit, nn, optim

X, y = [[0.1 * i] for i in range(7)], [i % 2 for i in range(7)]


@pytest.mark.parametrize("native", [False, True])
def test_steps_are_those_of_a_loop_written_by_hand(native):
    model, reference = (nn.MLP(1, [2, 1], "tanh", seed=0) for _ in range(2))
    optimizer = optim.SGD(model.parameters(), 0.1)
    options = {"batch_size": 3, "shuffle": False, "native": native}
    history = fit(model, X, y, optimizer=optimizer, steps=4, **options)
    for batch in [0, 1, 2], [3, 4, 5], [6], [0, 1, 2]:
        reference.zero_grad()
        loss = sum((reference(X[i]) - y[i]) ** 2 for i in batch) / len(batch)
        loss.backward()
        for p in reference.parameters():
            p.data -= 0.1 * p.grad
    assert data_of(model) == approx(data_of(reference), rel=1e-12)
    assert history.loss[1:] == [approx(loss.data)]


@pytest.mark.parametrize("options", [{"steps": 0}, {"steps": 3, "epochs": 1}])
def test_steps_that_cannot_be_taken_are_refused(options):
    with pytest.raises(ValueError, match="steps"):
        fit(nn.MLP(1, [1]), X, y, **options)
