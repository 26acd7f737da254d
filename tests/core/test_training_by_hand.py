"""The core is enough to train a network, save it and load it again."""

import pytest
from helpers import outputs_of

from tinygrad_nn import datasets, losses, mean, nn, optim


@pytest.mark.parametrize("kind, lr", [(optim.SGD, 0.5), (optim.Adam, 0.05)])
def test_a_loop_written_by_hand_learns_xor_and_its_model_is_saved(kind, lr, tmp_path):
    X, y = datasets.make("xor", rows=20)
    model = nn.MLP(2, [6, 1], "tanh", seed=0)
    optimizer, history = kind(model.parameters(), lr), []
    for _ in range(300):
        loss = mean(map(losses.binary_cross_entropy, map(model, X), y))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        history.append(loss.data)
    assert history[-1] < history[0] / 5
    assert [logit > 0 for logit in outputs_of(model, X)] == y

    model.save(tmp_path / "xor.json")
    assert outputs_of(nn.MLP.load(tmp_path / "xor.json"), X) == outputs_of(model, X)
