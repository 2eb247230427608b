"""What the commands print: tables that line up, figures, and news for standard error."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress

INTERRUPTED = 130  # the shell's status for Ctrl-C


def tell(text: str, end: str = "\n") -> None:
    with suppress(BrokenPipeError):  # nobody is watching, which is no reason to lose a run
        print(text, end=end, file=sys.stderr, flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.cells import cell_len, set_cell_size

    lines = [header, *rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(set_cell_size, line, widths, strict=True)).rstrip())


def percent(share: object, decimals: int = 2) -> str:
    return f"{share:.{decimals}%}" if isinstance(share, float | int) else "-"
