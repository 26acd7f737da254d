import random

from tinygrad_nn import Value, losses, nn, optim

random.seed(9)
houses = []
for _ in range(25):
    area, built = random.randint(600, 2600), random.randint(1950, 2020)
    price = area / 800 + (built - 1950) / 100
    houses.append(([Value(area), Value(built)], price))

model = nn.MLP(2, [4, 1], "tanh", seed=3)
opt = optim.SGD(model.parameters(), lr=0.01)

for epoch in range(48):
    random.shuffle(houses)
    running = 0.0
    for features, price in houses:
        opt.zero_grad()
        loss = losses.squared_error(model(features), price)
        loss.backward()
        opt.step()
        running += loss.data
    if epoch % 6 == 0:
        print(f"Epoch [{epoch}/48] Loss: {running / len(houses):.4f}")
