"""Match the columns of a pandas frame, or of one row of it, to those of training.

A model takes its inputs by position. If it was trained on the columns (age, height),
a frame with (height, age) would otherwise give wrong answers, and no error.
"""

from typing import Any


def with_row_by_name(
    model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Give a model call's arguments, with by_name() applied to the first: its row."""
    wanted = model.feature_names_in_
    if args:
        row, *others = args
        args = (by_name(row, wanted, "the row"), *others)
    elif kwargs:
        keyword = next(iter(kwargs))
        kwargs = kwargs | {keyword: by_name(kwargs[keyword], wanted, "the row")}
    return args, kwargs


def by_name(data: Any, wanted: list[str] | None, what: str) -> Any:
    """Give the `wanted` columns of `data`, in that order.

    Data whose columns have no names is given as it is. `what` names it in an error.
    """
    if not wanted:
        return data
    if _is_named_tuple_with(data, wanted):
        return [getattr(data, name) for name in wanted]

    columns = headers(data)
    names = [str(column) for column in columns]
    if not names or names == wanted:
        return data
    has_each_once = all(names.count(name) == 1 for name in wanted)
    if has_each_once and len(set(wanted)) == len(wanted):
        picked = [columns[names.index(name)] for name in wanted]
        return data[picked]
    if _is_only_numbering(names) or _is_only_numbering(wanted):
        return data
    raise ValueError(
        f"{what} has the columns {names!s:.200}, but training had {wanted!s:.200}: "
        "rename them, or pass .to_numpy() to go by position"
    )


def headers(data: Any) -> list[Any]:
    """List the column names of a frame, or of one row of it. Other data has none."""
    is_row = hasattr(data, "iloc") and data.ndim == 1
    if is_row:
        return list(data.index)
    return list(getattr(data, "columns", []))


def _is_named_tuple_with(data: Any, wanted: list[str]) -> bool:
    """Say whether `data` is a named tuple that has all those fields."""
    fields = getattr(data, "_fields", ())
    # itertuples() writes _1 for a name that it cannot use, so the names are not sure.
    is_renamed = any(field.startswith("_") for field in fields)
    return set(wanted) <= set(fields) and not is_renamed


def _is_only_numbering(names: list[str]) -> bool:
    """Say whether these are 0, 1, 2, ..., as pandas gives columns with no names."""
    return names == [str(i) for i in range(len(names))]
