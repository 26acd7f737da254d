"""Training in machine code. Read it in the order that it works:

record.py    runs the model on one row of tracers, and keeps the graph
purity.py    looks for anything but the row and the parameters that could decide that graph
compiler.py  puts those two together, and checks the graph against Python
program.py   turns the graph and its backward pass into simple instructions
memory.py    gives every number an address
machine.py   the machine code that runs the instructions, for many rows at once
run.py       keeps watch while the machine runs
predict.py and train.py move the numbers in and out

llvm.py and maths.py are what machine.py is written in.
"""
