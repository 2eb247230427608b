"""Tables and figures, as plain text that lines up."""

from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.cells import cell_len, set_cell_size

    lines = [header, *rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(set_cell_size, line, widths)).rstrip())


def percent(share: object, decimals: int = 2) -> str:
    return f"{share:.{decimals}%}" if isinstance(share, float | int) else "-"
