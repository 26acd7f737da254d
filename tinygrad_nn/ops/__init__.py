"""The ops. Each is declared once: a name, a forward rule and a local derivative.

basic.py        + - * / **, exp, log, tanh and relu: read this first
op.py           the class Op
activations.py  sigmoid, gelu and their kin
elementary.py   roots, trigonometry and any other function of one or two numbers
reductions.py   dot, mean, maximum and logsumexp, which take any number of inputs
notation.py     the symbols in which the views write a derivative
floats.py       turns other kinds of number into floats

To add an op, declare it in one of these files, as those in basic.py are. It is then
ops.<name>. For x.<name>() too, give it a method in value/methods.py. An activation
needs that method, and a `gain`.
"""

from tinygrad_nn.ops.activations import *
from tinygrad_nn.ops.basic import *
from tinygrad_nn.ops.elementary import *
from tinygrad_nn.ops.floats import *
from tinygrad_nn.ops.op import *
from tinygrad_nn.ops.reductions import *

# Every op that those files declare, by its name here; and the other way round.
PRIMITIVES = {name: op for name, op in globals().items() if isinstance(op, Op)}
BUILT_IN.update({op: name for name, op in PRIMITIVES.items()})
