"""Turn one row's graph into instructions, and run them. Read it in the order that it works:

record.py   runs the model on one row of tracers, and keeps the graph
state.py    names the variables that a call changes, which one graph cannot show
source.py   puts those two together, and checks the graph against Python
program.py  turns the graph and its backward pass into simple instructions
machine/    runs the instructions as machine code

straight_line.py writes a recorded graph out as plain Python instead, for the playground.
"""
