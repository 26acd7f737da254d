"""The ops. Each is declared once: a name, a forward rule and a local derivative.

basic.py        + - * / **, exp, log, tanh and relu: read this first
elementary.py   roots, trigonometry and the other logarithms
activations.py  sigmoid, gelu and their kin
reductions.py   dot, mean, maximum and logsumexp, which take any number of inputs
op.py           the class Op
notation.py     the symbols that a derivative is written in, for people to read
"""

from tinygrad_nn.ops.activations import *
from tinygrad_nn.ops.basic import *
from tinygrad_nn.ops.elementary import *
from tinygrad_nn.ops.op import *
from tinygrad_nn.ops.reductions import *

PRIMITIVES = {name: op for name, op in globals().items() if isinstance(op, Op)}
BUILT_IN.update({op: name for name, op in PRIMITIVES.items()})
