"""Still pictures.

draw.py          draw(), which chooses between boxes and neurons
draw_network.py  draw_network(), which shows a model's weights
choices.py       the user's show= and direction=
annotations.py   what a picture says of the gradients, and what it fades

boxes.py         a diagram for Graphviz, with box_text.py and arrows.py
ranks.py         the order of its boxes, and pegs.py that of frames side by side
spacing.py       Graphviz's settings, which the player's boxes share
neurons.py       a network's pass as the circles.py that circle_layout.py places
caption.py       the lines under a picture

style.py         colours and lines
typesetting.py   text as Graphviz's labels
rendering.py     Picture, which runs Graphviz and writes the file
plots.py         plots with matplotlib
"""
