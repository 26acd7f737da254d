"""Match the columns of a pandas frame, or of one of its rows, to those of training, by name."""

from typing import Any


def headers(data: Any) -> list[Any]:
    """Those of a frame, or of a Series that is one of its rows. Anything else has none."""
    is_row = hasattr(data, "iloc") and data.ndim == 1
    return list(data.index if is_row else getattr(data, "columns", []))


def by_name(data: Any, wanted: list[str] | None, name: str) -> Any:
    """Pick the wanted columns, in their order. What has no names goes by position."""
    fields = getattr(
        data, "_fields", ()
    )  # itertuples() writes _1 for a name that it cannot use
    if (
        wanted
        and set(wanted) <= set(fields)
        and not any(x.startswith("_") for x in fields)
    ):
        return [getattr(data, column) for column in wanted]
    if not wanted or not (own := headers(data)) or (have := [*map(str, own)]) == wanted:
        return data
    if len(set(wanted)) == len(wanted) and all(
        have.count(column) == 1 for column in wanted
    ):
        return data[[own[have.index(column)] for column in wanted]]
    if any(names == [str(j) for j in range(len(names))] for names in (have, wanted)):
        return data  # pandas' own numbering is no naming
    raise ValueError(
        f"{name} has the columns {have!s:.200}, but training had {wanted!s:.200}: "
        "rename them, or pass .to_numpy() to go by position"
    )
