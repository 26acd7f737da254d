"""Pages with Python behind them. Each is the player's page with a few more controls.

app.py       one function from a page's request to Python's reply
server.py    carries those for a script; widget.py does for a notebook
page/        the JavaScript and CSS that both pages share
sliders/     live(): drag a function's inputs
playground/  playground(): train a network
"""
