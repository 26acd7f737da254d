"""Gradient checks that need only the default install. Those that need Hypothesis are in testing.

slopes.py       measure one slope: read this first, and then scans.py and illusions.py
directions.py   measure many slopes at once, along random directions
verdicts.py     decide from a measurement: pass, fail or unsure
report.py       what a check returns
gradients.py    gradcheck(), which reads its arguments with inputs.py, and calls one of the next two
graphs.py       check a function of Values from end to end, after audit.py has checked each op
handwritten.py  check a gradient written by hand, for floats or NumPy arrays
engines/        check_engine(), for someone else's Value class
"""
