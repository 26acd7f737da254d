"""The rest of what a Value does. You need none of it to follow backprop.

methods.py      more ops as methods, such as x.sin()
number_like.py  comparing and printing, and two slips that it refuses
bookkeeping.py  what goes on around a backward pass
copying.py      copy and pickle
parts.py        the calls in which Values were made, for the views
hooks.py        how a tool listens to the engine
"""
