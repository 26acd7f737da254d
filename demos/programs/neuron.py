"""One neuron, whose output should be 1."""

from tinygrad_nn import Value

x = Value(2.0)
w = Value(-3.0)
b = Value(6.88)
z = w * x + b
y = z.tanh()
loss = (y - 1) ** 2
loss.backward()
print(f"w.grad = {w.grad:.4f}")
