"""Why does it not learn? Each kind of finding is one function of a run's record.

finding.py        what a finding is
judging.py        runs those functions, and puts causes first: read this first
evidence.py       what they all want to know of a record
update_faults.py  leftover, uphill and untrained
graph_faults.py   cut, stale and twice
layer_faults.py   dead, identical and vanishing
loss_faults.py    diverging and crash
refusals.py       those that fit() finds early, and refuses to go on with

The command, watch_training(), fit(), diagnose() and the playground all use these.
"""
