"""A network learns XOR, with one pass a step."""

from tinygrad_nn import nn, optim

XOR = {(-1, -1): -1, (-1, 1): 1, (1, -1): 1, (1, 1): -1}
model = nn.MLP(2, [4, 1], "tanh", seed=0)
optimizer = optim.SGD(model.parameters(), lr=0.05)

for step in range(101):
    loss = 0
    for point, target in XOR.items():
        guess = model(point)
        loss = loss + (guess - target) ** 2
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 25 == 0:
        print(f"step {step}: loss {loss.data:.4f}")
