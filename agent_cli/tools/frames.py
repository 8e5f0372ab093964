"""Data frames as whole rows. They are told by their methods, so that none is imported."""

from typing import Any


def from_frame(value: Any) -> list[Any] | dict[Any, Any] | None:
    """None for a value that is no frame or series."""
    for method in ("to_dicts", "to_pylist"):  # Polars and Arrow
        if hasattr(type(value), method):
            return list(getattr(value, method)())
    if not (hasattr(type(value), "iloc") and hasattr(type(value), "notna")):
        return None
    # pandas has several marks for a missing value, none of which is JSON.
    cells = value.astype(object).where(value.notna(), None).to_numpy().tolist()
    index = value.index
    labels = index.tolist()
    is_labelled = any(index.names) or labels != list(range(len(labels)))
    if value.ndim == 1:
        pairs = list(zip(labels, cells, strict=True))
        return (dict(pairs) if index.is_unique else pairs) if is_labelled else list(cells)
    columns = value.columns.tolist()
    if is_labelled:
        several = index.nlevels > 1
        names = [n or (f"level_{at}" if several else "index") for at, n in enumerate(index.names)]
        columns = names + columns
        cells = [
            [*(label if several else [label]), *row]
            for label, row in zip(labels, cells, strict=True)
        ]
    if not cells or len(set(columns)) < len(columns):
        return {"columns": columns, "rows": cells}
    return [dict(zip(columns, row, strict=True)) for row in cells]
