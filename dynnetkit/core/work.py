"""Long work: cut into blocks that report progress and can be cancelled between blocks.

``steps`` walks blocks that depend on each other. ``run_blocks`` and ``stream_blocks`` hand
independent blocks to an executor. ``watch`` lets a caller follow or stop any of them.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import numpy as np
from tqdm.auto import tqdm

from dynnetkit.core.errors import Cancelled, check_number
from dynnetkit.core.threads import serial_blas, thread_count

Block = TypeVar("Block")
Value = TypeVar("Value")
Seed = int | np.random.Generator
Report = Callable[[str, int, int], None]
_SECONDS_BEFORE_BAR = 2.0
_SECONDS_BETWEEN_CHECKS = 0.1


@dataclass(frozen=True)
class _Watcher:
    report: Report | None
    cancel: threading.Event | None
    inside_block: bool = False


_watcher: ContextVar[_Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def _watched_by(watcher: _Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def watch(report: Report | None = None, cancel: threading.Event | None = None) -> Iterator[None]:
    """Follow or cancel the analyses inside a ``with`` block, in place of the progress bar.

    Parameters
    ----------
    report : callable, optional
        Called as ``report(description, done, total)`` after each block of work.
    cancel : threading.Event, optional
        Once this is set, from any thread, the analysis raises ``Cancelled`` before its next block.

    Yields
    ------
    None
        Nothing.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> seen = set()
    >>> with dnk.watch(lambda description, done, total: seen.add(description)):
    ...     result = dnk.coexpression.modules(dnk.simulate.coexpression(genes=400), power=4)
    >>> "Building the tree" in seen
    True
    """
    with _watched_by(_Watcher(report, cancel)):
        yield


def check_cancelled() -> None:
    """Raise ``Cancelled`` if the watcher has asked to stop."""
    watcher = _watcher.get()
    if watcher and watcher.cancel and watcher.cancel.is_set():
        raise Cancelled


def steps(blocks: Sequence[Block], description: str) -> Iterator[Block]:
    """Yield each block in turn, with progress and a chance to cancel between them."""
    watcher = _watcher.get()
    if watcher is None:
        with tqdm(
            None, description, len(blocks), leave=False, delay=_SECONDS_BEFORE_BAR, disable=None
        ) as bar:
            try:
                for block in blocks:
                    yield block
                    bar.update()
            finally:
                bar.total = bar.n  # or a notebook would keep a red bar of work that ended early
        return
    for done, block in enumerate(blocks, start=1):
        check_cancelled()
        yield block
        if watcher.report:
            watcher.report(description, done, len(blocks))


def run_blocks(
    function: Callable[[Block], Value],
    blocks: Sequence[Block],
    description: str,
    executor: Executor | None = None,
) -> list[Value]:
    """``function`` of every block, in order, run on ``executor`` or else on threads.

    For a cluster, ``function`` must be pure and importable (or a ``partial`` of such a one).

    >>> run_blocks(sum, [(1, 2), (3, 4)], "Adding")
    [3, 7]
    """
    return list(stream_blocks(function, blocks, description, executor))


def stream_blocks(
    function: Callable[[Block], Value],
    blocks: Sequence[Block],
    description: str,
    executor: Executor | None = None,
) -> Iterator[Value]:
    """``run_blocks`` for values too large to hold at once: threads run only a little ahead."""
    watcher = _watcher.get()
    # Work inside a block stays on that block's thread: the other cores are already busy.
    if executor is None and (len(blocks) < 2 or (watcher and watcher.inside_block)):
        yield from map(function, steps(blocks, description))
        return

    with ExitStack() as stack:
        cancel, ahead = None, len(blocks)
        if executor is None:
            cancel, ahead = threading.Event(), 4 * thread_count()
            executor = stack.enter_context(ThreadPoolExecutor(thread_count()))
            # However this ends, Ctrl-C too, running blocks stop at their next check.
            stack.callback(cancel.set)
        futures = (executor.submit(_run_block, function, block, cancel) for block in blocks)
        stack.enter_context(serial_blas())
        running: deque[Future[Value]] = deque()
        try:
            for _ in steps(blocks, description):
                running.extend(islice(futures, ahead - len(running)))
                while not wait([running[0]], _SECONDS_BETWEEN_CHECKS).done:
                    check_cancelled()
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()


def _run_block(
    function: Callable[[Block], Value], block: Block, cancel: threading.Event | None
) -> Value:
    with _watched_by(_Watcher(None, cancel, inside_block=True)):
        return function(block)


def spans(total: int, size: int) -> list[slice]:
    """Cut ``range(total)`` into nearly equal slices of at most ``size``.

    >>> [(span.start, span.stop) for span in spans(10, 4)]
    [(0, 3), (3, 6), (6, 10)]
    """
    parts = -(-total // size)
    return [slice(total * i // parts, total * (i + 1) // parts) for i in range(parts)]


def upper_tiles(total: int, size: int) -> list[tuple[slice, slice]]:
    """The (rows, columns) that cover a symmetric matrix's upper triangle, row by row."""
    sides = spans(total, size)
    return [(rows, columns) for i, rows in enumerate(sides) for columns in sides[i:]]


def seed_of(rng: Seed) -> int:
    """The whole number that stands for ``rng`` in a result; a generator is asked for one."""
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(2**62))
    check_number("rng", rng, 0, 2**62, whole=True)
    return int(rng)


def block_seeds(seed: int, blocks: int) -> list[np.random.SeedSequence]:
    """One independent seed per block, so that results do not depend on the worker count."""
    return np.random.SeedSequence(seed).spawn(blocks)
