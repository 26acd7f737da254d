"""A graph in words and equations.

explanation.py  explain(): both passes, line by line
chain.py        the worked solution for one gradient
listing.py      a program's steps, and a gradient's shares, as tables
latex.py        the same formulas in LaTeX
"""
