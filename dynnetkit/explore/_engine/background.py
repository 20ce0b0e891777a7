"""Run stages off the page's thread, and work ahead in the idle time that all pages share."""

import asyncio
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from queue import SimpleQueue
from typing import Any

import panel as pn
from bokeh.document import Document
from panel.io.state import set_curdoc

from dynnetkit.core.errors import Cancelled
from dynnetkit.core.work import watch
from dynnetkit.explore._engine.cache import Cache
from dynnetkit.explore._engine.stages import Settings, Stage, Values, attempt

Later = Callable[[Callable[[], None], float], object]
_SECONDS_BETWEEN_REPORTS = 0.4
_UPLOADS_NICENESS = 10
# Long enough for what was just drawn to reach the browser before the cores get busy.
SECONDS_TO_SEND = 0.02
_SECONDS_OF_CALM, _LONGEST_STEP = 0.25, 1.0
_busy_until = 0.0


def _stand_apart() -> None:
    """Detach this thread from all pages. Before Bokeh 3.10 it would see the one being served."""
    pn.state.curdoc = Document()


def _give_way() -> None:
    """Lower this thread's priority, so that pages stay quick. Only Linux can do so per thread."""
    _stand_apart()
    if sys.platform == "linux":
        os.nice(_UPLOADS_NICENESS)


# An explorer has one job at a time, so visitors to a server take turns. Their own data, which may
# be large, queue apart from the examples.
_shared_workers = ThreadPoolExecutor(4, "dynnetkit", _stand_apart)
_private_workers = ThreadPoolExecutor(2, "dynnetkit-upload", _give_way)
_reading_workers = ThreadPoolExecutor(4, "dynnetkit-reading", _give_way)


def _workers(cache: Cache) -> ThreadPoolExecutor:
    if cache.is_brief:
        return _reading_workers
    return _private_workers if cache.is_private else _shared_workers


def page_thread() -> Later | None:
    """``later(callback, seconds)``, by which any thread runs code where this page may be changed.

    ``None`` in a plain script, which has no event loop to come back to.
    """
    document = pn.state.curdoc
    is_served = document is not None and document.session_context is not None
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        if not is_served:
            return None
        # From 3.10, Bokeh runs a page's callbacks on threads of its own.
        loop = document.session_context.server_context.application_context.io_loop.asyncio_loop

    def with_document(callback: Callable[[], None]) -> None:
        with set_curdoc(document):
            callback()

    def run(callback: Callable[[], None]) -> None:
        if not is_served:
            callback()
        elif document.session_context is not None:  # the visitor may have left
            document.add_next_tick_callback(lambda: with_document(callback))

    return lambda callback, seconds: loop.call_soon_threadsafe(
        loop.call_later, seconds, run, callback
    )


def run_aside(work: Callable[[], Any], then: Callable[[Any], None], cache: Cache) -> None:
    """Do ``work`` in the queue of ``cache``; ``then`` gets its value or ``Failure`` on the page."""
    if (later := page_thread()) is None:
        then(attempt(work))
        return

    def run() -> None:
        with watch():  # or progress bars would go to the server's terminal
            value = attempt(work)
        later(lambda: then(value), 0)

    _workers(cache).submit(run)


@dataclass
class Job:
    """One stage at one setting. A job ``ahead`` is a guess at what will be asked next."""

    stage: Stage
    settings: Settings
    ahead: bool = False
    is_awaited: bool = False  # a guess that has come true
    cancel: threading.Event = field(default_factory=threading.Event)

    def start(
        self,
        values: Values,
        progress: Callable[[str, float], None],
        finished: Callable[[], None],
    ) -> None:
        """Compute into ``values``. The two callbacks run on the page's thread."""
        later, last_report = page_thread(), time.monotonic()
        assert later is not None

        def report(description: str, done: int, total: int) -> None:
            nonlocal last_report
            is_due = time.monotonic() - last_report > _SECONDS_BETWEEN_REPORTS
            if is_due and (self.is_awaited or not self.ahead):
                last_report = time.monotonic()
                later(lambda: progress(description, done / total), 0)

        def run() -> None:
            with suppress(Cancelled), watch(report, self.cancel):
                if not self.cancel.is_set():
                    values.compute(self.stage, self.settings, hold=not self.ahead)
            later(finished, 0)

        _workers(values.cache).submit(run)


def mark_busy(seconds: float = _SECONDS_OF_CALM) -> None:
    """Put off all work ahead."""
    global _busy_until
    _busy_until = max(_busy_until, time.monotonic() + seconds)


def when_idle(step: Callable[[], None], is_wanted: Callable[[], bool]) -> None:
    """Run ``step`` on the page's thread in an idle moment, if it is still wanted by then."""
    if later := page_thread():
        _queue().put(partial(_take_turn, later, step, is_wanted))


def step_through(steps: Iterator[object], is_wanted: Callable[[], bool]) -> None:
    """Take one of ``steps`` in each idle moment, for as long as they are wanted."""

    def step() -> None:
        if next(steps, steps) is not steps:
            when_idle(step, is_wanted)

    when_idle(step, is_wanted)


@cache
def _queue() -> SimpleQueue:
    """Pages take turns, so a visitor waits for at most one step, however many pages are open."""
    queue: SimpleQueue = SimpleQueue()

    def serve() -> None:
        while True:
            queue.get()()

    threading.Thread(target=serve, name="dynnetkit-idle", daemon=True).start()
    return queue


def _take_turn(later: Later, step: Callable[[], None], is_wanted: Callable[[], bool]) -> None:
    done = threading.Event()

    def run() -> None:
        if is_wanted():
            step()
        mark_busy(SECONDS_TO_SEND)
        done.set()

    while is_wanted() and (seconds := _busy_until - time.monotonic()) > 0:
        time.sleep(seconds)
    if is_wanted():
        with suppress(RuntimeError):  # the page's event loop has closed
            later(run, 0)
            done.wait(_LONGEST_STEP)
