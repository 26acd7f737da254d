"""Gradient checks that need only the default install. Those that need Hypothesis are in testing.

slopes.py       measure one slope: read this first
directions.py   measure many slopes at once, along random directions
gradients.py    gradcheck(), which hands over to one of the next two
graphs.py       check a function of Values from end to end, after audit.py has checked each op
handwritten.py  check a gradient written by hand, for floats or NumPy arrays
engines/        check_engine(), for someone else's Value class
"""
