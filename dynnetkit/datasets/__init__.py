"""Published data, downloaded once and then kept. Each has its source in ``attrs["citation"]``.

If ``DYNNETKIT_DATA`` names a folder, such as one filled by ``fetch_all``, it is looked in first.
"""

from dynnetkit.datasets._cohorts import (
    galactose,
    galactose_network,
    glioblastoma,
    hallmarks,
    leukemia,
    liver,
    pasilla,
    yeast_cell_cycle,
)
from dynnetkit.datasets._downloads import fetch_all
from dynnetkit.datasets._geo_string import geo, string_network
from dynnetkit.datasets._time_courses import (
    dream4,
    dream4_network,
    drosophila,
    endotoxin,
    influenza,
    irma,
    irma_network,
    lymphoma,
    tcell,
)

__all__ = [
    "dream4",
    "dream4_network",
    "drosophila",
    "endotoxin",
    "fetch_all",
    "galactose",
    "galactose_network",
    "geo",
    "glioblastoma",
    "hallmarks",
    "influenza",
    "irma",
    "irma_network",
    "leukemia",
    "liver",
    "lymphoma",
    "pasilla",
    "string_network",
    "tcell",
    "yeast_cell_cycle",
]


def __dir__() -> list[str]:
    return __all__
