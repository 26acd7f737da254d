"""Read off what the user's program did.

tracker.py       makes each of its lines and calls a part
statements.py    what the source says of a line: its text, its loops and what it sets
variables.py     the Values that a variable holds, under the user's own names
foreign.py       the Value that stands for a node of another engine
neuron_calls.py  the calls of neurons in a graph
code_cells.py    reads the Python in a script or a notebook
user_code.py     tells the user's code from a library's
"""
