from cases.moons import moons, moons_loss, moons_rate
from pytest import approx


def test_the_figures_of_micrograds_moons_demo():
    (model, X, signs), history = moons("uniform"), []
    for k in range(100):
        loss, margins = moons_loss(model, X, signs)
        model.zero_grad()
        loss.backward()
        for w in model.parameters():
            w.data -= moons_rate(k) * w.grad
        history.append(loss.data)
    assert all(margin > 0 for margin in margins)
    assert history[0] == approx(0.8958441028683222, rel=1e-15)
    assert history[-1] == approx(0.010978, abs=2e-6)
