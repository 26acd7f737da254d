"""A graph in words and equations.

explanation.py  explain(): both passes, line by line
chain.py        the worked solution for one gradient
latex.py        the same formulas in LaTeX
"""
