"""Turn what the user says of each input into a strategy.

That may be a range, an example or a strategy.
"""

import copy
import random
from collections.abc import Sequence
from typing import Any, TypeVar

from hypothesis import strategies as st

from tinygrad_nn.ops import Op, is_real
from tinygrad_nn.tools.checking.models import parameters_of
from tinygrad_nn.tools.checking.number_blocks import NumberBlock
from tinygrad_nn.tools.checking.properties.expression import arity
from tinygrad_nn.tools.checking.properties.strategies import numbers
from tinygrad_nn.tools.checking.signatures import (
    Function,
    input_names,
    positional_parameters,
    required_names,
)

Point = dict[str, Any]  # the arguments, by name
Strategy = st.SearchStrategy[Any]
Model = TypeVar("Model")
# Hypothesis picks and shrinks this many numbers one by one. More come from a seed.
FEW = 8
DIGITS = 4  # of those, relative to their range: short to paste, and rarely tied
WEIGHTS = (-1, 1)  # larger ones saturate a deep model, which leaves no slope to measure


def with_weights(model: Model, weights: Sequence[float]) -> Model:
    """A copy of `model` whose parameters have these numbers."""
    model = copy.deepcopy(model)
    for parameter, weight in zip(parameters_of(model), weights, strict=True):
        parameter.data = weight
    return model


def with_entries(block: NumberBlock, entries: Sequence[float]) -> Any:
    if block.is_model:
        return with_weights(block.given, entries)
    return block.with_entries(entries)


def like(example: Any, low: float = -10, high: float = 10) -> Strategy:
    """A strategy for arrays, lists, dicts or models shaped like `example`, in a range.

    A range or a strategy inside a list or a dict is drawn as it says. Integer arrays
    stay.
    """
    if isinstance(example, st.SearchStrategy):
        return example
    if _is_range(example):
        return _numbers(*example)
    block = NumberBlock(example)
    if (
        block.is_numbers
        and not (block.is_array and block.is_integer)
        and type(example) is not bool
    ):
        return _rows(len(block.entries), low, high).map(
            lambda entries: with_entries(block, entries)
        )
    if isinstance(example, dict):
        return st.fixed_dictionaries(
            {key: like(x, low, high) for key, x in example.items()}
        )
    if isinstance(example, list | tuple):
        make = getattr(example, "_make", type(example))
        return st.tuples(*(like(x, low, high) for x in example)).map(make)
    return st.just(example)


def domains_of(
    fn: Function, domains: Sequence[Any], named: dict[str, Any]
) -> dict[str, Any]:
    """One for each argument, by name: None where the user gave none."""
    names = [p.name for p in positional_parameters(fn) if p.kind < p.VAR_POSITIONAL]
    if unknown := [name for name in named if name not in names]:
        raise TypeError(
            f"the function has no input named {unknown[0]}; it has {', '.join(names)}"
        )
    required = (
        arity(fn) if isinstance(fn, Op) and not domains else len(required_names(fn))
    )
    count = max([required, len(domains), *(names.index(name) + 1 for name in named)])
    if not count:
        raise TypeError(
            "cannot tell how many inputs the function takes: give a range for each"
        )
    names = input_names(fn, count)
    defaults = {
        p.name: st.just(p.default)
        for p in positional_parameters(fn)
        if p.default is not p.empty
    }
    given = defaults | dict(zip(names, domains, strict=False)) | named
    return {name: given.get(name) for name in names}


def strategy_for(name: str, domain: Any, is_moving: bool) -> Strategy:
    """An example stands for all of its shape if it is differentiated.

    Otherwise it stands for itself.
    """
    if domain is None:
        return numbers()
    if is_moving and parameters_of(domain):
        return like(domain, *WEIGHTS)
    if is_real(domain) and is_moving:
        raise TypeError(
            f"{name} takes a (low, high) range or strategy, got {domain!r}. "
            "To pass it as it is, name the other inputs in wrt="
        )
    return like(domain) if is_moving or _is_drawn(domain) else st.just(domain)


def _is_range(domain: Any) -> bool:
    return type(domain) is tuple and len(domain) == 2 and all(map(is_real, domain))


def _is_drawn(domain: Any) -> bool:
    """Whether it is a range or a strategy, or holds one."""
    if isinstance(domain, list | dict):
        return any(
            map(_is_drawn, domain.values() if isinstance(domain, dict) else domain)
        )
    return _is_range(domain) or isinstance(domain, st.SearchStrategy)


def _numbers(low: float, high: float) -> Strategy:
    if not low <= high:
        raise TypeError(
            f"each input takes a (low, high) range or strategy, got {(low, high)}"
        )
    return numbers(low, high)


def _rows(count: int, low: float, high: float) -> Strategy:
    number = _numbers(low, high)
    if count <= FEW:
        return st.lists(number, min_size=count, max_size=count)

    def spread(seed: int) -> list[float]:
        shares = random.Random(seed).choices(range(1, 10**DIGITS), k=count)
        return [(low * (10**DIGITS - k) + high * k) / 10**DIGITS for k in shares]

    return st.integers(0, 2**16).map(spread)
