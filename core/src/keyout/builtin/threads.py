"""Sharing out work that is mostly done inside NumPy or scikit-learn."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
MOST = 8  # more would mostly wait for the interpreter


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    items = list(items)
    if len(items) < 2:
        return list(map(work, items))
    from threadpoolctl import threadpool_limits

    # The matrices are small, so the linear algebra's own threads would only fight ours.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(min(os.cpu_count() or 1, MOST)) as pool:
        return list(pool.map(work, items))
