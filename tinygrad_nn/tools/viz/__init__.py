"""Ways to watch a graph.

graph/        one description of it, on which every view is built
text/         explain()
pictures/     draw(), draw_network() and the plots
player/       player()
exercises.py  graphs to differentiate by hand
"""
