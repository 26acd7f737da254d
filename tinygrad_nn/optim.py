"""Optimisers, which move parameters against their gradients."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tinygrad_nn import ops
from tinygrad_nn.arguments import within
from tinygrad_nn.engine import Value
from tinygrad_nn.ops import Number, NumericError
from tinygrad_nn.value.interrupts import finish
from tinygrad_nn.value.number_like import on_data_use


class _Changing:
    """An attribute that changes during training. Native code must know if a loss reads one."""

    def __init__(self, key: str, check: Callable[[Any], Any] = lambda x: x) -> None:
        self._key, self._check = key, check

    def __get__(self, optimizer: object, owner: type) -> Any:
        if optimizer is None:
            return self
        if observe := on_data_use.get():
            observe(self)
        return vars(optimizer)[self._key]

    def __set__(self, optimizer: object, new: Any) -> None:
        vars(optimizer)[self._key] = self._check(new)


class Optimizer:
    """What SGD and Adam share. Each gives `settings` and an `update` written in arithmetic."""

    lr = _Changing("_lr", lambda lr: within("lr", lr))
    steps, state = _Changing("steps"), _Changing("state")

    def __init__(self, params: Iterable[Value], lr: float, memory: int) -> None:
        self.params = (
            list(dict.fromkeys(params)) if isinstance(params, Iterable) else []
        )
        if not self.params or not all(
            isinstance(p, Value) and not p.op for p in self.params
        ):
            raise ValueError(
                "an optimiser needs one or more leaf Values, as from model.parameters(): that "
                "finds those that __init__ put in attributes, lists, dicts and inner Modules"
            )
        self.lr = lr
        self.steps = 0
        self.state = [(0.0,) * memory] * len(self.params)

    def settings(self, lr: Number, step: Number) -> Sequence[Number]:
        """The numbers that all parameters share in step number `step`, counted from 1."""
        raise NotImplementedError

    @staticmethod
    def update(
        data: Number, grad: Number, state: Number, settings: Number
    ) -> Sequence[Number]:
        """Give one parameter's new data, followed by its new state."""
        raise NotImplementedError

    def step(self) -> None:
        """Update every parameter or, if one would not be finite, none."""
        step = self.steps + 1
        settings = self.settings(self.lr, step)
        results = []
        for p, state in zip(self.params, self.state, strict=True):
            results.append(self.update(p.data, float(p.grad), state, settings))
            if not all(map(math.isfinite, results[-1])):
                raise NumericError(f"the update of {p} is not finite")
        self.commit([new[0] for new in results], [new[1:] for new in results], step)

    def commit(
        self, numbers: Sequence[float], state: list[Sequence[float]], step: int
    ) -> None:
        """Write each parameter's data and state, as they are after step number `step`."""

        def write() -> None:
            for p, number in zip(self.params, numbers, strict=True):
                p.data = number
            self.state, self.steps = state, step

        finish(write)  # never leave half a step

    def zero_grad(self) -> None:
        for p in self.params:
            p.grad = 0.0


class SGD(Optimizer):
    """Gradient descent. With `momentum`, each step keeps that share of the one before."""

    def __init__(
        self,
        params: Iterable[Value],
        lr: float,
        momentum: float = 0.0,
        *,  # in PyTorch, the fourth argument is dampening
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(params, lr, memory=1)
        self.momentum = within("momentum", momentum)
        self.weight_decay = within("weight_decay", weight_decay)

    def settings(self, lr: Number, step: Number) -> Sequence[Number]:
        return lr, self.momentum, self.weight_decay

    @staticmethod
    def update(
        data: Number, grad: Number, state: Number, settings: Number
    ) -> Sequence[Number]:
        [velocity], (lr, momentum, weight_decay) = state, settings
        velocity = momentum * velocity + (grad + weight_decay * data)
        return data - lr * velocity, velocity


class Adam(Optimizer):
    """Steps of about `lr`, along a running mean of the gradient over its running size."""

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-3,
        weight_decay: float = 0.0,
        *,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
    ) -> None:
        super().__init__(params, lr, memory=2)
        self.weight_decay = within("weight_decay", weight_decay)
        self.betas = tuple(within("each of betas", beta, below=1) for beta in betas)
        self.eps = within("eps", eps)
        if not self.eps:
            raise ValueError(
                "eps must be above 0, or a gradient of 0 would be divided by 0"
            )

    def settings(self, lr: Number, step: Number) -> Sequence[Number]:
        beta1, beta2 = self.betas
        # Both means start at 0, so the early ones are too small by these factors.
        rate, boost = lr / (1 - beta1**step), (1 - beta2**step) ** -0.5
        return rate, boost, beta1, beta2, self.eps, self.weight_decay

    @staticmethod
    def update(
        data: Number, grad: Number, state: Number, settings: Number
    ) -> Sequence[Number]:
        (mean, square), (rate, boost, beta1, beta2, eps, weight_decay) = state, settings
        grad = grad + weight_decay * data
        mean = beta1 * mean + (1 - beta1) * grad
        square = beta2 * square + (1 - beta2) * grad * grad
        return data - rate * mean / (ops.sqrt(square) * boost + eps), mean, square
