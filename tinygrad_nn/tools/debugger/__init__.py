"""Run a backward pass through the user's own source, in the debugger that they have.

A debugger believes what code says of itself. So for each call that was recorded, we
compile a stand-in that claims the user's file, and has the user's variables. It goes
through the user's line numbers in reverse, and runs the chain rule for each line.

backward_pass.py  debug_backward(): read this first
route.py          sorts a graph's nodes into the calls and lines that made them
watched_values.py stops before each share of a gradient, for wrt=
stand_ins.py      runs those calls
stand_in_code.py  compiles one
hiding.py         keeps our own work out of the debugger's sight
debuggers.py      what is particular to pdb and to debugpy
post_mortem.py    opens the frames of an error
"""
