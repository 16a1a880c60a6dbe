"""Progress, on standard error."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def tracked(items: Iterable[Item], doing: str, total: int) -> Iterator[Item]:
    """Show a bar in a terminal, and one line in a log."""
    if console.is_terminal:
        yield from track(items, doing, total, console=console)
    else:
        console.print(f"{doing}...")
        yield from items
