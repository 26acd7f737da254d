"""Still pictures.

draw.py          draw(), which shows a graph as boxes.py, neurons.py or blocks.py has it
draw_network.py  draw_network(), which shows a model's weights
circles.py       where a network's circles and lines go
annotations.py   what a picture says of the gradients
style.py         colours, and users' text made safe for Graphviz
rendering.py     Picture, which runs Graphviz and writes the file
plots.py         plots with matplotlib
"""
