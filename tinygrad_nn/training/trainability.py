"""Look at the first losses' graphs, and refuse a model that would not learn as it seems to."""

from collections.abc import Callable, Iterable
from contextvars import copy_context

from ..engine import Value, forward_order
from ..module import Module, members
from ..number_like import on_new_value
from ..support.arguments import Refusal


class Trainability:
    def __init__(self, model: Module, parameters: list[Value], trained: Iterable[Value]) -> None:
        self._model, self._trained = model, set(trained)
        self._known = set(parameters)  # and leaves that the model's parameters() leaves out
        for path, kept in members(model):
            assert isinstance(kept, Value)
            if kept.op and self._known.isdisjoint(forward_order(kept)):
                raise Refusal(
                    f"the model's {path} is the result of an op, so it would never be trained: "
                    "write Value(0.5 * 0.1), not Value(0.5) * 0.1; for a constant, use a number"
                )
            self._known.add(kept)
        self._calls = 0
        self._reached = self._any_loss = False
        self._strangers: set[Value] = set()  # the first loss's leaves that are not parameters
        self._old: set[Value] = set()  # the nodes that it used, and did not make

    def watch(self, row_loss: Callable[[], Value]) -> Value:
        """Work out one row's loss, and look at its graph until there is no more to learn."""
        if self._reached and self._calls >= 2:
            return row_loss()
        made, observe, context = set[Value](), on_new_value.get(), copy_context()

        def note(node: Value) -> None:
            if observe:
                observe(node)
            made.add(node)

        context.run(on_new_value.set, note)
        loss = context.run(row_loss)
        nodes = forward_order(loss)
        used = {x for node in made.intersection(nodes) for x in node.inputs} | {loss}
        old = {x for x in used - made if isinstance(x, Value) and x.op}
        self._reached |= not self._trained.isdisjoint(nodes)
        self._any_loss |= bool(loss.data)
        self._calls += 1
        if self._calls == 1:
            self._old = {x for x in old if not self._trained.isdisjoint(forward_order(x))}
            self._strangers = {x for x in nodes if not x.op} - self._known
        elif self._calls == 2:  # what the first call used and the second still does is no scratch
            self._refuse_stale(self._old & old)
            self._refuse_unlisted()
        return loss

    def _refuse_stale(self, stale: set[Value]) -> None:
        if stale:
            where = self._name_of(stale)
            node = f"the model's {where}" if where else f"the loss's node {min(map(repr, stale))}"
            raise Refusal(
                f"{node} was made from the parameters beforehand, so it would keep its old "
                "number as they change: work it out in each call"
            )

    def _refuse_unlisted(self) -> None:
        if self._strangers and (where := self._name_of(self._strangers)):
            raise Refusal(
                f"the model's {where} was not among its parameters(), so it would never be "
                "trained: make it in __init__, in an attribute, a list, a dict or an inner Module"
            )

    def _name_of(self, values: set[Value]) -> str | None:
        held = members(self._model, any_object=True)
        return next((path for path, x in held if x in values), None)

    def require_reached(self) -> None:
        """After an epoch. A single row's loss may well be a constant, as a hinge's is."""
        if self._any_loss and not self._reached:
            raise Refusal(
                "the loss depends on no parameter that is trained, so nothing would be learned: "
                "compute it from the model's output, not from .data or a new Value(...)"
            )
