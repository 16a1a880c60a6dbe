"""Progress, on standard error."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress

Item = TypeVar("Item")

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def tracked(items: Iterable[Item], doing: str, total: int) -> Iterator[Item]:
    """Show a bar in a terminal, and one line in a log."""
    if console.is_terminal:
        # rich prints standard output above its bar, even when that was sent to a file.
        with Progress(console=console, redirect_stdout=sys.stdout.isatty()) as progress:
            yield from progress.track(items, total, description=doing)
    else:
        console.print(f"{doing}...")
        yield from items
