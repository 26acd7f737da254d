"""The record of a training run, on our engine or on any other. findings/ judges it.

run_record.py       is told of each backward pass, and finds the weights: read it first
training_record.py  one model's weights, gradients and updates over time
loss_history.py     a loss over time
weights.py          a weight, and the groups that name many
weight_search.py    finds the weights in a program's variables
update_lines.py     the lines that set those weights
node_reader.py      how to read the nodes of an engine
pass_graph.py       one pass's graph, read that way
surveyor.py         chooses the passes whose graphs are surveyed
survey.py           what such a graph shows of the weights
squashing.py        finds a softmax or a sigmoid that is applied twice
snapshot.py         a record of a model as it stands, with no passes watched
arithmetic_error.py how the operand of a failed op came about
"""
