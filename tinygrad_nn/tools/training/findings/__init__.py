"""Why does it not learn? Each kind of finding has a file here, with its name.

judging.py   runs them all on a run's record, and puts causes first: read this first
finding.py   what a finding is
evidence.py  what they all want to know of a record
sweeps.py    tells training from other uses of backward()
refusals.py  those that fit() finds early, and refuses to go on with

The command, watch_training(), fit(), diagnose() and the playground all use these.
"""
