"""The one place that sets how numba compiles the kit's hot loops.

Kernels are serial and release the GIL, so ``core.work`` can run them on threads. They may
reorder sums, which lets them vectorise, but they keep the meaning of NaN and infinity.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: Function) -> Function:
    """Compile ``function`` on first use, and keep the machine code on disk if there is a place."""
    return _compiled(function)


def inlined(function: Function) -> Function:
    """A kernel that is copied into its callers, so that their constants unroll its loops."""
    return _compiled(function, forceinline=True)


def _compiled(function: Function, **options: bool) -> Function:
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # no folder can be written to
        dispatcher._cache = _ForgivingCache(function)  # what cache=True does, with numba's class
    return cast(Function, dispatcher)


class _ForgivingCache(FunctionCache):
    """A damaged file is compiled anew and replaced, and a full disk only costs time."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # damage can raise almost anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)
