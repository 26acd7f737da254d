"""Pages with Python behind them. Each is the player's page with a few more controls.

app.py         one function from a page's request to Python's reply
server.py      carries those for a script; widget.py does for a notebook
sliders.py     live(): drag a function's inputs; nudge.py checks a gradient in words
playground.py  playground(): train a network. It answers requests, and keeps the runs for Undo:
  settings.py, recipe.py   what is chosen, what that builds, and the Python that does the same
  run.py, replay.py        one run, and its steps, any of which can be taken again
  probe.py, compiled.py    run the model: in the engine, or in straight-line Python
  views.py, targets.py     what is shown of the model; updates.py, of one row's step
  curve.py, troubles.py    the loss curve with its marks, and what is going wrong
"""
