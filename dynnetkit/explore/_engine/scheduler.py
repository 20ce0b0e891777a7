"""Keep an explorer's open views current: what to draw now, and what to compute next."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, wraps
from operator import itemgetter
from typing import Any

import panel as pn

from dynnetkit.explore._engine.background import (
    SECONDS_TO_SEND,
    Job,
    Later,
    mark_busy,
    page_thread,
    step_through,
    when_idle,
)
from dynnetkit.explore._engine.cache import ABSENT
from dynnetkit.explore._engine.stages import (
    Failure,
    Input,
    Settings,
    Values,
    attempt,
    failure_in,
    keys_of,
)
from dynnetkit.explore._engine.views import Draft, FigureView, View
from dynnetkit.explore._widgets.text import markup, text_pane

_MOST_FRAMES_AHEAD = 120


class Status:
    """Names the data when all is current; otherwise shows progress, or what went wrong."""

    def __init__(self, source: str) -> None:
        self.source, self._is_busy = source, False
        self.pane = text_pane(markup("note", source), min_height=17, css_classes=["status"])

    def update(self, is_busy: bool, failure: Failure | None) -> None:
        if failure:
            self.pane.object = markup("error", failure.message)
        elif not is_busy:
            self.pane.object = markup("note", self.source)
        elif not self._is_busy:
            self.pane.object = markup("note", "Updating…")
        self._is_busy = is_busy and not failure

    def progress(self, description: str, share: float) -> None:
        if self._is_busy:
            bar = (
                f'<progress value="{share:.3f}" style="float: left; margin-right: 8px"></progress>'
            )
            self.pane.object = bar + markup("note", f"{description}…")

    def __panel__(self) -> pn.pane.HTML:
        return self.pane


def _in_turn(method: Callable[..., None]) -> Callable[..., None]:
    """JupyterLab runs cells on one thread and widgets' callbacks on another."""

    @wraps(method)
    def locked(scheduler: "Scheduler", *arguments: object) -> None:
        with scheduler.turn:
            method(scheduler, *arguments)

    return locked


class Scheduler:
    """Runs one job at a time. The newest settings win, and idle time goes to likely next ones.

    All methods but ``compute`` run on the page's thread.
    """

    def __init__(
        self,
        values: Values,
        status: Status,
        settings: Callable[[], Settings],
        open_views: Callable[[], Sequence[View]],
        ahead: Callable[[Settings], Iterable[Settings]],
    ) -> None:
        self.values, self.status = values, status
        self.settings, self.open_views, self.ahead = settings, open_views, ahead
        self._is_running = False
        self._job: Job | None = None
        self._guesses: Iterator[Job | None] = iter(())
        self._is_sweeping = False
        # Drawing follows the newest change to its thread, where it cannot cut into the next one.
        self._later: Later
        self.turn = threading.RLock()

    def start(self) -> None:
        """Draw what is known, and take up the rest once the page has loaded."""
        self._is_running = True
        self._draw()
        if pn.state.curdoc is not None and pn.state.curdoc.session_context is not None:
            pn.state.onload(self.changed)
            pn.state.on_session_destroyed(lambda _: self.stop())
        else:
            self.changed()

    def stop(self) -> None:
        self._is_running = False
        if self._job:
            self._job.cancel.set()

    def compute(self) -> None:
        """Compute the open views' stages and figures on this thread."""
        for view in self.open_views():
            for item in view.inputs:
                self.values.compute(item, self.settings())
            self._draw_off_page(view, self.settings())

    def settle(self) -> None:
        """Compute and draw on this thread, and again whenever a view has moved a control."""
        while True:
            self.compute()
            self._draw()
            if not self.values.missing(self._needed(), self.settings()):
                return

    @_in_turn
    def changed(self, *_: object) -> None:
        """Drop a job that is no longer wanted, and redraw the views that need no new stage."""
        if not self._is_running:
            return
        settings, later = self.settings(), page_thread()
        if later is None:
            self.settle()
            return
        self._later = later
        if job := self._job:
            missing = self.values.missing(self._needed(), settings)
            job.is_awaited = job.stage.key(job.settings) in [s.key(settings) for s in missing]
            if not job.is_awaited and (missing or not job.ahead):
                job.cancel.set()
        mark_busy()
        self._guesses, self._is_sweeping = self._guess(settings), False
        quick = [view for view in self.open_views() if view.follows_directly(settings)]
        self._draw(quick.__contains__)
        later(self._advance, SECONDS_TO_SEND if quick else 0)

    def _needed(self) -> list[Input]:
        views = self.open_views()
        return [item for view in [*self._drafts(views), *views] for item in view.inputs]

    def _drafts(self, views: Iterable[View]) -> list[Draft]:
        """The drafts of those views that still wait for their slow stage."""
        return [
            view.draft
            for view in views
            if view.draft and view.draft.awaits in self.values.missing(view.inputs, self.settings())
        ]

    @_in_turn
    def _advance(self) -> None:
        """Start the next stage that is needed, and draw what is ready."""
        if not self._is_running:
            return
        settings, guesses = self.settings(), self._guesses
        missing = self.values.missing(self._needed(), settings)
        if missing and self._job is None:
            self._run(Job(missing[0], settings))
        self._draw()
        if missing:
            return
        is_current = partial(self._is_current, guesses)
        when_idle(self._next_guess, is_current)
        if not self._is_sweeping and is_current():
            self._is_sweeping = True
            step_through(self._sweep(settings), is_current)

    def _is_current(self, guesses: Iterator[Job | None]) -> bool:
        """Whether no control has moved since ``guesses`` were made."""
        return self._is_running and guesses is self._guesses

    def _run(self, job: Job) -> None:
        def finished() -> None:
            self._job = None
            self._later(self._advance, 0)

        self._job = job
        job.start(self.values, self.status.progress, finished)

    @_in_turn
    def _next_guess(self) -> None:
        if self._job is not None or (step := next(self._guesses, ABSENT)) is ABSENT:
            return
        if step is None:
            when_idle(self._next_guess, partial(self._is_current, self._guesses))
        else:
            self._run(step)

    def _guess(self, settings: Settings) -> Iterator[Job | None]:
        """Work ahead in short steps: yield a job to run, or ``None`` after drawing off the page."""
        for change in self.ahead(settings):
            guess = {**settings, **change}
            for view in self.open_views():
                if missing := self.values.missing(view.inputs, guess, hold=False):
                    yield Job(missing[-1], guess, ahead=True)
                if self._draw_off_page(view, guess):
                    yield None

    def _sweep(self, settings: Mapping[str, Any]) -> Iterator[None]:
        """Draw the figures for other positions of their sliders, the nearest first."""
        frames = [
            (abs(value - (settings[name] or 0)), view, {**settings, name: value})
            for view in self.open_views()
            for name, positions in view.sweep.items()
            for value in positions
        ]
        for _, view, guess in sorted(frames, key=itemgetter(0))[:_MOST_FRAMES_AHEAD]:
            if self._draw_off_page(view, guess):
                yield None

    def _draw_off_page(self, view: View, settings: Settings) -> bool:
        """Cache a figure's frame, if that takes no stage. Says whether there was work to do."""
        keys, cache = keys_of(view.inputs, settings), self.values.cache
        if not isinstance(view, FigureView) or view.is_cached(keys, cache):
            return False
        if (inputs := self._inputs(view, settings)) is not None:
            attempt(partial(view.prepare, inputs, keys, cache))
        return inputs is not None

    def _inputs(self, view: View, settings: Settings) -> list[Any] | None:
        """The values of the view's inputs, if they are all there."""
        inputs = [self.values.known(item, settings, hold=False) for item in view.inputs]
        return None if failure_in(inputs) or any(value is ABSENT for value in inputs) else inputs

    def _draw(self, is_wanted: Callable[[View], bool] = lambda _: True) -> None:
        """Redraw the open views whose inputs are new and known, and fade the stale ones."""
        with pn.io.hold():
            # Views without a pane come first: they may move a control, or hide or show others.
            for view in self.open_views():
                if view.pane is None and is_wanted(view):
                    self._redraw(view, self.settings())
            wanted = list(filter(is_wanted, self.open_views()))
            for view in [*self._drafts(wanted), *wanted]:
                self._redraw(view, self.settings())
            settings, failures = self.settings(), []
            for view in self.open_views():
                keys = keys_of(view.inputs, settings)
                draft = view.draft
                is_drafted = draft and draft.shown == keys_of(draft.inputs, settings)
                view.fade(view.shown != keys and not is_drafted)
                if view.failed and view.failed[0] == keys:
                    failures.append(view.failed[1])
            inputs = [item for view in self.open_views() for item in view.inputs]
            needed = [self.values.known(item, settings) for item in inputs]
            is_busy = any(value is ABSENT for value in needed)
            self.status.update(is_busy, failure_in([*needed, *failures]))

    def _redraw(self, view: View, settings: Settings) -> None:
        """A view that fails is not current, and is tried again only with other inputs."""
        keys = keys_of(view.inputs, settings)
        if keys == view.shown or (view.failed and view.failed[0] == keys):
            return
        if (inputs := self._inputs(view, settings)) is None:
            return
        view.shown, view.failed = keys, None  # first, in case that the view moves a control
        outcome = attempt(lambda: view.show(view.prepare(inputs, keys, self.values.cache)))
        if isinstance(outcome, Failure):
            view.shown, view.failed = None, (keys, outcome)
        mark_busy()
