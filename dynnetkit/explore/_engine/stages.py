"""An analysis as stages, so that a control recomputes only what comes after it."""

import logging
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from dynnetkit.core.errors import Cancelled, InputError
from dynnetkit.core.results import quietly
from dynnetkit.explore._engine.cache import ABSENT, Cache

Settings = Mapping[str, Hashable]


@dataclass(frozen=True)
class Failure:
    """Stands in for the value of a stage that failed, and of every stage after it."""

    message: str


class Stage:
    """``function`` of its ``inputs``, each the name of a setting or an earlier stage.

    The function runs on a worker thread, so it must touch no widget and build no figure.
    ``name`` identifies the stage in a cache that several explorers share.
    """

    def __init__(self, name: str, function: Callable[..., Any], *inputs: "Input") -> None:
        self.name, self.function, self.inputs = name, function, inputs

    def key(self, settings: Settings) -> Hashable:
        return self.name, keys_of(self.inputs, settings)


Input = str | Stage


def keys_of(inputs: Iterable[Input], settings: Settings) -> tuple[Hashable, ...]:
    """All that the values of ``inputs`` depend on."""
    return tuple(settings[item] if isinstance(item, str) else item.key(settings) for item in inputs)


def settings_behind(inputs: Iterable[Input]) -> set[str]:
    """The names of the settings that ``inputs`` depend on, directly or through stages."""
    return {
        name
        for item in inputs
        for name in ([item] if isinstance(item, str) else settings_behind(item.inputs))
    }


class Values:
    """One explorer's stage values: its newest of each stage, in front of the cache."""

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self._newest: dict[Stage, tuple[Hashable, Any]] = {}

    def known(self, item: Input, settings: Settings, *, hold: bool = True) -> Any:
        """The value of ``item``, or ``ABSENT``. If held, it outlasts its place in the cache."""
        if isinstance(item, str):
            return settings[item]
        key = item.key(settings)
        newest_key, value = self._newest.get(item, (None, ABSENT))
        if newest_key != key and (value := self.cache.get(key)) is not ABSENT and hold:
            self._newest[item] = key, value
        return value

    def missing(
        self, items: Iterable[Input], settings: Settings, *, hold: bool = True
    ) -> list[Stage]:
        """The stages still to compute for ``items``, each after those that it needs."""
        stages: list[Stage] = []
        for item in items:
            if isinstance(item, Stage) and self.known(item, settings, hold=hold) is ABSENT:
                stages += [*self.missing(item.inputs, settings, hold=hold), item]
        return list(dict.fromkeys(stages))

    def compute(self, item: Input, settings: Settings, *, hold: bool = True) -> Any:
        """The value of ``item``, or a ``Failure``, computed now if need be."""
        value = self.known(item, settings, hold=hold)
        if isinstance(item, str) or value is not ABSENT:
            return value
        if hold:
            self._newest.pop(item, None)  # it may be gigabytes that the new value needs
        arguments = [self.compute(earlier, settings, hold=hold) for earlier in item.inputs]
        value = failure_in(arguments) or self._run(item, item.key(settings), arguments)
        if hold:
            self._newest[item] = item.key(settings), value
        return value

    def copy(self) -> "Values":
        """Values that start with what is held here, and then go their own way."""
        values = Values(self.cache)
        values._newest = self._newest.copy()
        return values

    def release(self) -> None:
        """Let go of the values that are held."""
        self._newest.clear()

    def _run(self, stage: Stage, key: Hashable, arguments: list[Any]) -> Any:
        return attempt(lambda: self.cache.compute(key, lambda: stage.function(*arguments)))


def attempt(work: Callable[[], Any]) -> Any:
    """The value of ``work()``, or a ``Failure`` that is fit to show. Cautions raise no warning."""
    try:
        with quietly():
            return work()
    except InputError as error:
        return Failure(str(error))
    except Cancelled:
        raise
    except Exception as error:
        logging.getLogger(__name__).exception("A job failed")
        return Failure(f"A fault in dynnetkit ({type(error).__name__}); the log has details.")


def failure_in(values: Iterable[object]) -> Failure | None:
    """The first of ``values`` that is a ``Failure``."""
    return next((value for value in values if isinstance(value, Failure)), None)
