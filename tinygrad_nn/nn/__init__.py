"""Neural networks."""

from tinygrad_nn.nn.activation_names import ACTIVATIONS
from tinygrad_nn.nn.layers import MLP, Layer, Neuron
from tinygrad_nn.nn.module import Module

__all__ = ["ACTIVATIONS", "MLP", "Layer", "Module", "Neuron"]
