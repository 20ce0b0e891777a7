"""Seeded data with planted truth, for examples, tests and teaching."""

from dynnetkit.simulate._cells import cells
from dynnetkit.simulate._coexpression import coexpression, coexpression_pair, module_gene_sets
from dynnetkit.simulate._dynamic import (
    branching_response,
    gene_circuit,
    raf,
    rewiring,
    shared_stimulus,
)
from dynnetkit.simulate._response import response
from dynnetkit.simulate._subnetworks import signal_cascade, subnetworks
from dynnetkit.simulate._tipping import eight_node, five_node, tipping_course

__all__ = [
    "branching_response",
    "cells",
    "coexpression",
    "coexpression_pair",
    "eight_node",
    "five_node",
    "gene_circuit",
    "module_gene_sets",
    "raf",
    "response",
    "rewiring",
    "shared_stimulus",
    "signal_cascade",
    "subnetworks",
    "tipping_course",
]


def __dir__() -> list[str]:
    return __all__
