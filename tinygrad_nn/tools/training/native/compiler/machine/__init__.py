"""Run a program's instructions as machine code.

memory.py   gives every number an address
kernels.py  the machine code that runs the instructions, for many rows at once
run.py      keeps watch while the machine runs

llvm.py and maths.py are what kernels.py is written in.
"""
