"""Tipping points: find the time at which a network is about to change state, if there is one."""

from dynnetkit.tipping._dnb.dnb import dnb
from dynnetkit.tipping._iscore.iscore import iscore
from dynnetkit.tipping._landscape import landscape
from dynnetkit.tipping._top_genes import differential_network, top_genes
from dynnetkit.tipping._turnover import turnover

__all__ = [
    "differential_network",
    "dnb",
    "iscore",
    "landscape",
    "top_genes",
    "turnover",
]


def __dir__() -> list[str]:
    return __all__
