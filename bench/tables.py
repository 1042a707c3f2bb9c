"""Markdown tables."""

Row = dict[str, str]


def markdown(rows: list[Row]) -> str:
    """A row may leave out columns."""
    columns = list(dict.fromkeys(name for row in sorted(rows, key=len)[::-1] for name in row))
    lines = [columns, ["---"] * len(columns)]
    lines += [[row.get(name, "") for name in columns] for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def table(title: str, rows: list[Row]) -> str:
    return f"### {title}\n\n{markdown(rows)}"


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.{3 if seconds < 1e-3 else 2 if seconds < 0.1 else 1}f}"
