"""playground(): train a network on a page.

playground.py         answers the page's requests, and keeps the runs for Undo
settings.py           what is chosen
recipe.py             what that builds, and the Python that does the same
training_run.py       one run
replay.py             its steps, any of which can be taken again
probe.py              runs the model in the engine
compiled.py           runs it faster, in the Python that straight_line.py writes
panels.py             what is shown of the model; targets.py reads its outputs
updates.py            what is shown of one row's step
loss_curve.py         the loss curve, with its marks
page/                 the page's JavaScript, CSS and HTML
"""
