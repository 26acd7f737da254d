"""Turn one row's graph into instructions, and run them. Read it in this order:

row_compiler.py       records the graph with row_graph.py, and checks it against Python
changed_variables.py  names the variables that a call changes, which no graph shows
program.py            turns the graph and its backward pass into simple instructions
machine/              runs the instructions as machine code
"""
