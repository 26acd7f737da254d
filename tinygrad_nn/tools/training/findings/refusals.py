"""Refuse a model that would not learn as it seems to.

This is judged from the graph of each row's loss.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from tinygrad_nn.engine import Value, forward_order, serials
from tinygrad_nn.nn import Neuron
from tinygrad_nn.nn.module import Module, members, named_members
from tinygrad_nn.ops import Number
from tinygrad_nn.tools.recording.neuron_calls import one_root
from tinygrad_nn.tools.recording.user_code import is_users_file
from tinygrad_nn.value.hooks import on_data_use

EPOCHS_WATCHED = 2  # the second shows a node that the first one made and then kept


class Refusal(ValueError):
    """Training would go wrong in silence."""


class Trainability:
    """`may_freeze` says that the user chose what to train.

    In that case a Module may have been left out. `trained` is empty if the optimizer
    does not say what it holds.
    """

    def __init__(
        self, model: Module, listed: list[Value], trained: list[Value], may_freeze: bool
    ) -> None:
        self._model, self._may_freeze = model, may_freeze
        self._trained, self._known = set(trained or listed), {*listed, *trained}
        # If the optimizer does not say what it holds, step() may find new ones by
        # itself.
        self._replaceable = listed if trained else []
        others = set(members(model)) - self._known
        # The results of ops that the model holds.
        self._kept = {x for x in others if x.op}
        # These are leaves that its own parameters() leaves out.
        self._known |= others - self._kept
        if idle := self._kept - _made_from(self._known, self._kept):
            raise Refusal(
                f"the model's {self._name_of(idle)} is the result of an op, so it "
                "would never be trained: write Value(0.5 * 0.1), not Value(0.5) * 0.1; "
                "for a constant, use a number"
            )
        self._epochs = 0
        # The serials of the first row, and of the epoch's first row.
        self._began = self._epoch_began = 0
        self._reached = self._any_loss = self._uses_output = self._is_cut = False
        self._first_leaves: set[Value] = set()  # those that the first row made
        self._reused = Counter[Value]()  # what this epoch's rows used, and did not make
        self._reused_before: set[Value] = set()  # the old nodes among the last epoch's
        self._watches_next_row = False

    def after_hooks(self, trained: Iterable[Value]) -> None:
        """They may have changed anything, in any epoch.

        One row shows what the graph is now.
        """
        self._trained, self._watches_next_row = set(trained), True
        self._known |= self._trained

    def watch(
        self, model: Callable[[], Number], loss_of: Callable[[Number], Value]
    ) -> Value:
        """Work out one row's loss, and note what its graph is made of."""
        if self._epochs >= EPOCHS_WATCHED and not self._watches_next_row:
            return loss_of(model())
        self._watches_next_row = False
        with _data_read_by_the_user() as read:
            began, output, ended = next(serials), model(), next(serials)
            loss = loss_of(output)
        made, used = _made_since(began, loss, self._known)
        if not self._began:
            self._began = self._epoch_began = began
            self._first_leaves = {x for x in made if not x.op}
        self._reused.update(used)
        self._any_loss |= bool(loss.data)
        if not self._reached:
            behind = forward_order(one_root(used)) if used else []
            inputs = [*(x.inputs for x in made), [loss], behind]
            self._reached = not all(map(self._trained.isdisjoint, inputs))

        def has_the_models_ops(nodes: list[Value]) -> bool:
            return any(x.op and began < x.serial < ended for x in nodes)

        self._uses_output = self._uses_output or has_the_models_ops(made)
        if read and not self._uses_output:
            self._is_cut = self._is_cut or has_the_models_ops(
                forward_order(one_root(read))
            )
        return loss

    def end_epoch(self, has_seen_every_row: bool) -> None:
        """Judge the epoch as a whole.

        One row's loss may well be a constant, as a hinge's is.
        """
        self.refuse_what_is_reused()
        only_a_penalty = self._is_cut and not self._uses_output
        if (
            has_seen_every_row
            and self._any_loss
            and (only_a_penalty or not self._reached)
        ):
            raise Refusal(
                "the loss depends on no parameter that is trained, by way of the "
                "model's output: compute it from that output, not from .data, "
                "a new Value(...) or a cap that every row exceeds"
            )
        self._epochs, self._epoch_began = self._epochs + 1, next(serials)
        self._reused.clear()

    def refuse_what_is_reused(self) -> None:
        old = {x for x in self._reused if x.serial < self._epoch_began}
        if any(x.op for x in self._reused):
            self._refuse_stale({x for x in old if x.op})
        if leaves := {x for x in self._reused if not x.op}:
            self._refuse_replaced(leaves)
        if self._epochs >= EPOCHS_WATCHED:
            self._known |= leaves
        # A leaf that a later row has made may be a state that is passed on, as
        # Value(h.data) is.
        elif unlisted := leaves & (old | self._first_leaves):
            self._refuse_unlisted(unlisted)

    def _refuse_stale(self, old: set[Value]) -> None:
        """A recurrent model uses old nodes too, but then lets go of them."""
        again = {x for x in old - self._kept if self._reused[x] > 1} | (
            old & self._reused_before
        )
        self._kept = {x for _, x in named_members(self._model, any_object=True) if x.op}
        self._reused_before = old
        if stale := _made_from(self._trained, again | (old & self._kept)):
            where = self._name_of(stale)
            node = (
                f"the model's {where}"
                if where
                else f"the loss's node {min(map(repr, stale))}"
            )
            raise Refusal(
                f"{node} was made from the parameters beforehand, so it would keep its "
                "old number as they change: work it out in each call"
            )

    def _refuse_replaced(self, leaves: set[Value]) -> None:
        """Only whole neurons count: a lone Value may be a reset state, or pruned."""
        held = members(self._model, stop_at=lambda thing: type(thing) is Neuron)
        neurons = [members(thing) for thing in held if type(thing) is Neuron]
        untrained = {x for own in neurons if self._trained.isdisjoint(own) for x in own}
        has_gone = self._trained.intersection(self._replaceable).difference(
            held, *neurons
        )
        if has_gone and (where := self._name_of(leaves & untrained)):
            raise Refusal(
                f"the model's {where} has been replaced, but the optimizer still holds "
                "the old one: set the old one's .data, or stop there and call fit "
                "again. If it is not to be trained, give the optimizer only the others"
            )

    def _refuse_unlisted(self, leaves: set[Value]) -> None:
        in_sight = set(members(self._model))
        # A hook has put those there.
        leaves -= {x for x in in_sight if x.serial < self._began}

        def is_frozen(thing: object) -> bool:
            is_apart = isinstance(thing, Module) and in_sight.isdisjoint(members(thing))
            return is_apart and self._may_freeze and thing is not self._model

        if where := self._name_of(leaves, skip=is_frozen):
            raise Refusal(
                f"the model's {where} was not among its parameters(), so it would "
                "never be trained: make it in __init__, in an attribute, a list, "
                "a dict or an inner Module"
            )

    def _name_of(
        self, values: set[Value], skip: Callable[[object], bool] = lambda thing: False
    ) -> str | None:
        held = named_members(self._model, stop_at=skip, any_object=True)
        return next(
            (path for path, x in held if isinstance(x, Value) and x in values), None
        )


def _made_since(
    serial: int, loss: Value, known: set[Value]
) -> tuple[list[Value], list[Value]]:
    """The loss's nodes newer than `serial`, and the unknown older ones they use."""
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


@contextmanager
def _data_read_by_the_user() -> Iterator[list[Value]]:
    """List the nodes whose .data the user's own code takes.

    A comparison, as in max(), is ours.
    """
    read: list[Value] = []
    outer_listener = on_data_use.get()  # such as the recording's

    def note(thing: object) -> None:
        if isinstance(thing, Value) and is_users_file(
            sys._getframe(2).f_code.co_filename
        ):
            read.append(thing)
        if outer_listener is not None:
            outer_listener(thing)

    token = on_data_use.set(note)
    try:
        yield read
    finally:
        on_data_use.reset(token)
