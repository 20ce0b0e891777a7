"""Refuse work that cannot fit in memory before it starts."""

import psutil

from dynnetkit.core.control_groups import memory_left
from dynnetkit.core.errors import InputError


def available_memory() -> int:
    """Bytes that this process can still take."""
    return min([psutil.virtual_memory().available, *memory_left()])


def require_memory(needed: float, work: str, way_out: str) -> None:
    """Raise ``InputError`` if ``work`` needs more bytes than are free, naming the ``way_out``."""
    free = available_memory()
    if needed > free:
        raise InputError(
            f"{work} needs about {needed / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB is free. {way_out}"
        )
