"""Published data, downloaded once and then kept. Each has its source in ``attrs["citation"]``.

If ``DYNNETKIT_DATA`` names a folder, such as one filled by ``fetch_all``, it is looked in first.
"""

from dynnetkit.datasets._annotation import add_symbols, gene_sets, regulators, symbols
from dynnetkit.datasets._cohorts import (
    galactose,
    galactose_network,
    glioblastoma,
    hallmarks,
    leukemia,
    leukemia_network,
    liver,
    pasilla,
    yeast_cell_cycle,
)
from dynnetkit.datasets._downloads import fetch_all, or_simulated, raw_file
from dynnetkit.datasets._geo_string import geo, string_network
from dynnetkit.datasets._rna_seq import covid, irradiation, melanoma, tcell_activation
from dynnetkit.datasets._time_courses import (
    dream4,
    dream4_network,
    drosophila,
    endotoxin,
    influenza,
    irma,
    irma_network,
    lymphoma,
    stem_cells,
    tcell,
)

__all__ = [
    "add_symbols",
    "covid",
    "dream4",
    "dream4_network",
    "drosophila",
    "endotoxin",
    "fetch_all",
    "galactose",
    "galactose_network",
    "gene_sets",
    "geo",
    "glioblastoma",
    "hallmarks",
    "influenza",
    "irma",
    "irma_network",
    "irradiation",
    "leukemia",
    "leukemia_network",
    "liver",
    "lymphoma",
    "melanoma",
    "or_simulated",
    "pasilla",
    "raw_file",
    "regulators",
    "stem_cells",
    "string_network",
    "symbols",
    "tcell",
    "tcell_activation",
    "yeast_cell_cycle",
]


def __dir__() -> list[str]:
    return __all__
