"""The kit's errors and warning, and the option checks that raise them."""

import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real


class InputError(ValueError):
    """The data or an option cannot be used. The message says why, and what to do.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> try:
    ...     dnk.simulate.coexpression(genes=0)
    ... except dnk.InputError as error:
    ...     print(error)
    genes must be a whole number of at least 1, not 0.
    """


class Cancelled(Exception):
    """An analysis was stopped, because the ``cancel`` event of ``dnk.watch`` was set.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> import threading
    >>> stop = threading.Event()
    >>> stop.set()
    >>> try:
    ...     with dnk.watch(cancel=stop):
    ...         dnk.coexpression.modules(dnk.simulate.coexpression())
    ... except dnk.Cancelled:
    ...     print("Stopped")
    Stopped
    """


class Caution(UserWarning):
    """A warning: the result is valid, but there is something to know before trusting it.

    Each caution also stays with its result, where ``dnk.cautions`` reads it.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> import warnings
    >>> with warnings.catch_warnings(action="ignore", category=dnk.Caution):
    ...     result = dnk.coexpression.modules(dnk.simulate.coexpression(genes=200, samples=10))
    """


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse an option that is not one of ``choices``."""
    if value not in list(choices):
        raise InputError(
            f"{name}={value!r} is not known. Choose from {', '.join(map(repr, choices))}."
        )


def check_number(
    name: str, value: object, low: float, high: float = math.inf, *, whole: bool = False
) -> None:
    """Refuse an option that is not a (whole) number from ``low`` to ``high``."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if is_number and math.isfinite(number := float(value)) and low <= number <= high:  # type: ignore[arg-type]
        return
    span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
    kind = "whole number" if whole else "number"
    raise InputError(f"{name} must be a {kind} {span}, not {value!r}.")


def some(items: Iterable[object], limit: int = 5) -> str:
    """The first few items, for a message.

    >>> some("abcdefg", limit=3)
    'a, b, c and 4 more'
    """
    names = [str(item) for item in items]
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def count(number: int, noun: str) -> str:
    """A number with its noun, for a message.

    >>> count(1, "gene"), count(3600, "gene")
    ('1 gene', '3,600 genes')
    """
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
