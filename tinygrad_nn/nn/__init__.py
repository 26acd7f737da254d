"""Neural networks, built from Values.

layers.py            Neuron, Layer and MLP: read this first
module.py            Module, the base of every model, which finds its parameters
initialisation.py    a network's first weights
activation_names.py  reads an `activation` argument
containers.py        the walk through lists, dicts and objects that finds parameters
labels.py            a parameter's label, such as "L0.n1.w0"
state_dicts.py       an MLP's weights as plain numbers, under PyTorch's keys
columns.py           matches a data frame's columns to those of training
"""

from tinygrad_nn.nn.activation_names import ACTIVATIONS
from tinygrad_nn.nn.layers import MLP, Layer, Neuron
from tinygrad_nn.nn.module import Module

__all__ = ["ACTIVATIONS", "MLP", "Layer", "Module", "Neuron"]
