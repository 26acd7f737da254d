"""Record what a program did: its lines, turns, calls, variables and backward passes.

tracker.py         keeps up with the program as it runs: read this first
events.py          how Python tells the tracker of each line, call and return: by
                   monitoring_events.py, or on Python 3.11 by settrace_events.py
frames.py          one running frame, which becomes the parts in program_parts.py
statements.py      what the source says of a line: its text, its loops and its names
assignments.py     reads the variables that a statement sets
variables.py       the Values that a variable holds, under the user's own names
snapshots.py       a frame's variables, as they were at one line
keeping.py         how each kind of thing in those is kept
restoring.py       gives them back, for the debugger
taken_numbers.py   numbers that were taken out of Values, which may cut the graph
number_flow.py     follows those through the variables
foreign.py         the Value that stands for a node of another engine
neuron_calls.py    the calls of neurons in a graph
user_code.py       tells the user's code from a library's

script.py          runs a script as Python would, or a notebook as Jupyter would
code_cells.py      reads one; notebook_shell.py stands in for IPython
marks.py           the few statements that we compile into one
passes.py          counts its calls of backward(), and says which to record
"""
