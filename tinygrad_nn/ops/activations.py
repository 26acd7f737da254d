"""Activations besides tanh and relu. Each has a `gain`, so a neuron takes its name."""

import math

from tinygrad_nn.ops.basic import exp, relu, step
from tinygrad_nn.ops.op import Helper, Number, Op
from tinygrad_nn.ops.reductions import minimum


def sigmoid_forward(x: float) -> float:
    # This is 1 / (1 + exp(-x)), arranged so that neither exp can overflow.
    return math.exp(min(x, 0.0)) / (1 + math.exp(-math.fabs(x)))


def sigmoid_derivative(x: Number) -> Number:
    # sigmoid(-x) is 1 - sigmoid(x), without the rounding.
    return sigmoid(x) * sigmoid(-x)


sigmoid: Op = Op(
    "sigmoid",
    sigmoid_forward,
    sigmoid_derivative,
    formula=lambda x: sigmoid(x) * (1 - sigmoid(x)),
    gain=1.0,
)


def leaky_relu_forward(x: float, slope: float = 0.01) -> float:
    return x if x > 0 else slope * x


def leaky_relu_derivative(x: Number, slope: Number = 0.01) -> Number:
    return step(x) + slope * (1 - step(x))


def leaky_relu_slope_derivative(x: Number, slope: Number) -> Number:
    return -relu(-x)  # min(x, 0)


leaky_relu = Op(
    "leaky_relu",
    leaky_relu_forward,
    (leaky_relu_derivative, leaky_relu_slope_derivative),
    gain=relu.gain,
)


def elu_derivative(x: Number) -> Number:
    return exp(-relu(-x))  # exp(min(x, 0)), which is 1 for x > 0


elu = Op(
    "elu",
    lambda x: x if x > 0 else math.expm1(x),
    elu_derivative,
    formula=lambda x: exp(minimum(x, 0)),
    gain=relu.gain,
)


def silu_derivative(x: Number) -> Number:
    return sigmoid(x) * (1 + x * sigmoid(-x))


silu = Op("silu", lambda x: x * sigmoid(x), silu_derivative, gain=relu.gain)


def softplus_forward(x: float) -> float:
    return max(x, 0.0) + math.log1p(math.exp(-math.fabs(x)))  # log(1 + exp(x)), safely


def softplus_derivative(x: Number) -> Number:
    return sigmoid(x)


softplus = Op("softplus", softplus_forward, softplus_derivative, gain=relu.gain)


def gelu_derivative(x: Number) -> Number:
    return normal_cdf(x) + x * normal_pdf(x)


gelu = Op("gelu", lambda x: x * normal_cdf(x), gelu_derivative, gain=relu.gain)


def normal_cdf_derivative(x: Number) -> Number:
    return normal_pdf(x)


normal_cdf: Op = Helper(
    "normal_cdf", lambda x: math.erfc(-x / math.sqrt(2)) / 2, normal_cdf_derivative
)


def normal_pdf_derivative(x: Number) -> Number:
    return -x * normal_pdf(x)


normal_pdf = Helper(
    "normal_pdf",
    lambda x: math.exp(-x * x / 2) / math.sqrt(math.tau),
    normal_pdf_derivative,
)
