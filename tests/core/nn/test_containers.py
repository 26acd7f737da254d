from collections import deque, namedtuple
from types import SimpleNamespace

from tinygrad_nn.nn.containers import (
    Attribute,
    DictKey,
    attributes,
    items,
    map_nested,
    walk,
)

Pair = namedtuple("Pair", "left right")


def everything(path, thing):
    return [*items(thing), *attributes(thing)]


def paths_to(leaf, root):
    return [path for path, thing in walk(root, everything) if thing is leaf]


def test_a_walk_gives_each_path_in_the_order_of_reading():
    leaf = object()
    root = SimpleNamespace(a=[1.0, (leaf,)], b={"k": deque([leaf])})
    assert paths_to(leaf, root) == [
        (Attribute("a"), 1, 0),
        (Attribute("b"), DictKey("k"), 0),
    ]


def test_a_walk_ends_on_a_cycle_and_on_deep_nesting():
    leaf = object()
    cycle = [leaf]
    cycle.append(cycle)
    assert paths_to(leaf, cycle) == [(0,)]
    deep = leaf
    for _ in range(3000):
        deep = [deep]
    assert paths_to(leaf, deep) == [(0,) * 3000]


def test_attributes_are_what_is_stored_and_no_property_runs():
    class Thing:
        __slots__ = ("empty", "full")
        shared = 3

        @property
        def computed(self):
            raise AssertionError

    thing = Thing()
    thing.full = 4
    found = {attribute.name: content for attribute, content in attributes(thing)}
    assert found == {"shared": 3, "empty": None, "full": 4, "computed": None}


def test_a_mapped_copy_keeps_its_containers_kinds():
    tree = {"a": [1, (2,)], "b": Pair(3, {4})}
    mapped = map_nested(
        tree,
        lambda path, leaf: (len(path), leaf),
        lambda thing: isinstance(thing, dict | list | tuple),
    )
    assert mapped == {"a": [(2, 1), ((3, 2),)], "b": ((2, 3), (2, {4}))}
    assert type(mapped["b"]) is Pair and tree["a"] == [1, (2,)]
