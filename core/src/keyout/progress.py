"""Progress bars on standard error, when someone is watching."""

import sys
import threading
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")


def track(items: Iterable[T], description: str, total: float | None = None) -> Iterator[T]:
    """Iterate over `items` under a bar that shows the time left. Bars may nest."""
    if not sys.stderr.isatty() or threading.current_thread() is not threading.main_thread():
        yield from items
        return
    bars = _bars()
    task = bars.add_task(description, total=total)
    bars.start()
    try:
        yield from bars.track(items, total=total, task_id=task)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


@cache
def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
