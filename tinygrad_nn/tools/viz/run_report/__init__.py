"""The report on a training run: its findings, its loss and its layers.

run_report.py  the report, with its text and its JSON
layer_sizes.py how large each layer's weights, gradients and updates were
run_page.py    the part of a page that goes above the player
page/          that part's JavaScript, CSS and HTML
"""
