"""Pages with Python behind them. Each is the player's page with a few more controls.

app.py         one function from a page's request to Python's reply
server.py      carries those for a script; widget.py does for a notebook
sliders.py     live(): drag a function's inputs
playground.py  playground(): train a network; replay.py takes its steps
views.py       what the playground shows of a model, and updates.py of one row's step
"""
