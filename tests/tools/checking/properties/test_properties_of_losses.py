from tinygrad_nn import (
    losses,
)
from tinygrad_nn.testing import assert_gradients


def test_second_derivatives_of_log_loss():
    assert_gradients(
        lambda p, t: losses.log_loss(p, t), (0.01, 0.99), (0.01, 0.99), order=2
    )


def test_second_derivatives_of_cross_entropy():
    assert_gradients(
        lambda a, b, c: losses.cross_entropy([a, b, c], 1), order=2, max_examples=30
    )
