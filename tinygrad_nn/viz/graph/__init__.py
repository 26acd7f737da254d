"""One description of a graph, which every view reads.

description.py  its names, its numbers and its steps
folding.py      its neurons, layers and rows
equations.py    each step as formulas, which writing.py turns into text
paths.py        a gradient as a sum over paths
selection.py    the part that a view has room for
"""
