"""fit(), predict() and diagnose(), and the record of a run with its findings.

fitting.py        fit() and predict(), which read their rows with data.py
trainer.py        the training loop
fit_trainer.py    what fit() adds to that: a history, and the user's hooks
fit_findings.py   the findings on a call of fit()
diagnosis.py      diagnose(), with neuron_states.py
run/              the record of a run, on any engine
findings/         why a run does not learn
row_graph.py      records one row's graph, to be run again on other rows
native/           native=True
"""
