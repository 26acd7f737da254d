# first ever ML program, sales vs temperature. the numbers get huge
import random

from micrograd.engine import Value

random.seed(0)
temps = [Value(t) for t in (14, 16, 12, 15, 18, 22, 19, 25)]
sales = [Value(s) for s in (21, 32, 18, 33, 40, 52, 41, 61)]
m = Value(random.random())
c = Value(random.random())
learning_rate = 0.004

for i in range(40):
    cost = 0
    for j in range(len(temps)):
        cost += (m * temps[j] + c - sales[j]) ** 2
    cost = cost / len(temps)
    m.grad = 0
    c.grad = 0
    cost.backward()
    m.data = m.data - learning_rate * m.grad
    c.data = c.data - learning_rate * c.grad
    if i % 4 == 0:
        print("i =", i, "cost =", cost.data)
print("m =", m.data, "c =", c.data)
