"""fit(), predict() and diagnose().

fitting.py       fit() and predict(), which read their rows with data.py
trainer.py       the steps of training
trainability.py  refuses a model that would not learn as it seems to
diagnosis.py     diagnose()
row_graph.py     records one row's graph, to be run again on other rows
native/          native=True
"""
