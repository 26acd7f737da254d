"""Ways to watch a graph.

graph/        one description of it, on which every view is built
text/         explain()
pictures/     draw(), draw_network() and the plots
player/       player()
run_report/   the report on a training run
exercises.py  graphs to differentiate by hand
"""
