"""Follow someone else's engine: for each of its nodes, make a Value for the views.

followed_nodes.py  one of their nodes, with that Value and the call that made it
watching.py        finds the engines in a program, and leaves them as they were
follower.py        notes each outermost call of an engine, by wrapping.py and callers.py
number_reads.py    notes where the program takes the number out of a node
node_readers.py    reads their nodes for the record of a training run
op_matching.py     gives each of those Values its op and its inputs
measuring.py       runs one of their ops again, alone, to measure it
wrong_step.py      finds the first wrong step of their pass
comparison.py      all that, as an overlay for the views
"""
