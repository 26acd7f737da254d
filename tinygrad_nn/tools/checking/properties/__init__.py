"""Property-based gradient checks. Users import them from tinygrad_nn.testing.

assert_gradients.py  assert_gradients(), which returns what is in tally.py
domains.py           turns what the user says of each input into a strategy
strategies.py        numbers and random graphs; expression.py is one such graph
point_search.py      runs a check at the points that Hypothesis picks
singular_points.py   tells a lone point at which code raises from a whole interval
reproduction.py      writes the call that repeats a failure
"""
