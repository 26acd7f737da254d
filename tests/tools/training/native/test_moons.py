from cases.moons import moons, moons_loss, moons_rate

from tinygrad_nn import fit, losses, optim


def test_the_moons_demo_also_trains_from_the_default_init():
    """The steps of micrograd's moons demo, in machine code."""
    model, X, signs = moons("scaled")
    sgd = optim.SGD(model.parameters(), lr=1, weight_decay=2e-4)
    fit(model, X, signs, losses.hinge, sgd, epochs=99, schedule=moons_rate, native=True)
    loss, margins = moons_loss(model, X, signs)
    assert all(margin > 0 for margin in margins) and loss < 0.02
