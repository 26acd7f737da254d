"""Ways to watch a graph. Every view is built on one description of it.

description.py  the names, the numbers and the steps of a graph
folding.py      its neurons, layers and rows
equations.py    each step as formulas, which writing.py turns into text or LaTeX
paths.py        a gradient as a sum over paths
selection.py    the part that a view has room for

text.py is explain(), drawing.py is draw(), player/ is player(), and plots.py uses matplotlib.
"""
