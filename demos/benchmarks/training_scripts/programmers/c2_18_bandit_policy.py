import random

from tinygrad_nn import Value, log_softmax, softmax

random.seed(5)
payout = [0.1, 0.4, 1.0, 0.3]
prefs = [Value(0.0) for _ in payout]
baseline = 0.0

for trial in range(120):
    pi = softmax([p.data for p in prefs])
    arms = random.choices(range(4), pi, k=6)
    rewards = [random.gauss(payout[a], 0.2) for a in arms]
    logp = log_softmax(prefs)
    J = sum(logp[a] * (r - baseline) for a, r in zip(arms, rewards, strict=True)) / 6
    J.backward()
    for p in prefs:
        p.data += 0.4 * p.grad
        p.grad = 0.0
    baseline += 0.1 * (sum(rewards) / 6 - baseline)
    if trial % 15 == 0:
        print(trial, "regret", 1 - sum(pi[a] * payout[a] for a in range(4)))
