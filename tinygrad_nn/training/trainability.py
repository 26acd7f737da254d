"""Look at the graph of each row's loss, and refuse a model that would not learn as it seems to."""

from collections import Counter
from collections.abc import Callable, Iterable

from ..engine import Value, forward_order, serials
from ..module import Module, members, values_in
from ..ops import Number
from ..parts import outwards
from ..support.arguments import Refusal
from ..tracing.neurons import one_root

EPOCHS_WATCHED = 2  # the second shows a node that the first one made and then kept


class Trainability:
    """`may_freeze` says that the user chose what to train, and so may have left a Module out."""

    def __init__(
        self, model: Module, listed: list[Value], trained: list[Value], may_freeze: bool
    ) -> None:
        self._model, self._may_freeze = model, may_freeze
        self._trained, self._known = set(trained), {*listed, *trained}
        others = set(values_in(model)) - self._known
        self._kept = {x for x in others if x.op}  # the results of ops that the model holds
        self._known |= others - self._kept  # leaves that its own parameters() leaves out
        if idle := self._kept - _made_from(self._known, self._kept):
            raise Refusal(
                f"the model's {self._name_of(idle)} is the result of an op, so it would never be "
                "trained: write Value(0.5 * 0.1), not Value(0.5) * 0.1; for a constant, use a "
                "number"
            )
        self._epochs, self._epoch_began = 0, next(serials)
        self._reached = self._any_loss = False
        self._reused = Counter[Value]()  # what this epoch's rows used, and did not make
        self._reused_before: set[Value] = set()  # the old nodes among the last epoch's

    def watch(self, model: Callable[[], Number], loss_of: Callable[[Number], Value]) -> Value:
        """Work out one row's loss, and note what its graph is made of."""
        if self._epochs >= EPOCHS_WATCHED:
            return loss_of(model())
        began, output, ended = next(serials), model(), next(serials)
        loss = loss_of(output)
        made, used = _made_since(began, loss, self._known)
        self._reused.update(used)
        self._any_loss |= bool(loss.data)
        if not self._reached:  # by way of the model, since a penalty reaches the weights by itself
            inputs = [x.inputs for x in made if x.serial < ended or _is_in_a_module(x)]
            outputs = output if isinstance(output, list | tuple) else [output]
            inputs.append(tuple(x for x in outputs if isinstance(x, Value)))
            self._reached = not all(map(self._trained.isdisjoint, inputs))
        return loss

    def end_epoch(self) -> None:
        """Judge the epoch as a whole. One row's loss may well be a constant, as a hinge's is."""
        self.refuse_what_is_reused()
        if self._any_loss and not self._reached:
            raise Refusal(
                "the loss depends on no parameter that is trained, by way of the model's output: "
                "compute it from that output, not from .data or a new Value(...)"
            )
        self._epochs, self._epoch_began = self._epochs + 1, next(serials)
        self._reused.clear()

    def refuse_what_is_reused(self) -> None:
        old = {x for x in self._reused if x.serial < self._epoch_began}
        if any(x.op for x in self._reused):
            self._refuse_stale({x for x in old if x.op})
        # After the first epoch, a new leaf may be a constant from on_epoch.
        if leaves := {x for x in (old if self._epochs else self._reused) if not x.op}:
            self._refuse_unlisted(leaves)

    def _refuse_stale(self, old: set[Value]) -> None:
        """A recurrent model uses old nodes too, but then lets go of them."""
        again = {x for x in old - self._kept if self._reused[x] > 1} | (old & self._reused_before)
        self._kept = {x for _, x in members(self._model, any_object=True) if x.op}
        self._reused_before = old
        if stale := _made_from(self._trained, again | (old & self._kept)):
            where = self._name_of(stale)
            node = f"the model's {where}" if where else f"the loss's node {min(map(repr, stale))}"
            raise Refusal(
                f"{node} was made from the parameters beforehand, so it would keep its old "
                "number as they change: work it out in each call"
            )

    def _refuse_unlisted(self, leaves: set[Value]) -> None:
        in_sight = set(values_in(self._model))

        def is_frozen(thing: object) -> bool:
            is_apart = isinstance(thing, Module) and in_sight.isdisjoint(values_in(thing))
            return is_apart and self._may_freeze and thing is not self._model

        if where := self._name_of(leaves, skip=is_frozen):
            raise Refusal(
                f"the model's {where} was not among its parameters(), so it would never be "
                "trained: make it in __init__, in an attribute, a list, a dict or an inner Module"
            )

    def _name_of(
        self, values: set[Value], skip: Callable[[object], bool] = lambda thing: False
    ) -> str | None:
        held = members(self._model, whole=skip, any_object=True)
        return next((path for path, x in held if isinstance(x, Value) and x in values), None)


def _made_since(serial: int, loss: Value, known: set[Value]) -> tuple[list[Value], list[Value]]:
    """The loss's nodes that are newer than `serial`, and the unknown older ones that they use."""
    stack: list[Number] = list({loss} - known)
    made, used, seen = [], [], {loss}
    while stack:
        if type(node := stack.pop()) is float:
            continue
        if node.serial < serial:
            used.append(node)
        else:
            made.append(node)
            stack += (new := set(node.inputs) - known - seen)
            seen |= new
    return made, used


def _made_from(leaves: set[Value], nodes: Iterable[Value]) -> set[Value]:
    """Those of `nodes` that depend on one of `leaves`. One walk serves them all."""
    nodes, found = list(nodes), set[Value]()
    for node in forward_order(one_root(nodes)):
        if node in leaves or not found.isdisjoint(node.inputs):
            found.add(node)
    return found.intersection(nodes)


def _is_in_a_module(node: Value) -> bool:
    return any(part.module is not None for part in outwards(node.part))
