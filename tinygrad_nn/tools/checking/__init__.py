"""Check gradients against measured slopes.

finite_differences.py     measures one slope: read this first
step_sweep.py             measures it with steps of every size, if it is in doubt
rounding_and_aliasing.py  two cases in which all steps agree, and are wrong
directions.py             measures many slopes at once, along random directions
verdicts.py               decides from a measurement: pass, fail or unsure
report.py                 what a check returns
gradcheck.py              gradcheck(), which reads its arguments with inputs.py
models.py                 finds the Values in any object among those
op_rules.py               checks each op's derivative against its forward rule
end_to_end.py             checks a whole function of Values
handwritten.py            checks a gradient written by hand, for floats or arrays
properties/               the property tests, which need Hypothesis
"""
