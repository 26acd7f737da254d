"""Training in machine code. Read it in the order that it works:

record.py    runs the model on one row, and keeps the graph
state.py     makes sure that nothing but the row and the weights decides that graph
program.py   turns the graph and its backward pass into simple instructions
memory.py    gives every number an address
machine.py   the machine code that runs the instructions, for many rows at once
run.py       moves weights in and out, and keeps watch while the machine runs

symbols.py, llvm.py and maths.py are what program.py and machine.py are written in.
"""
