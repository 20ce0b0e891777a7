"""Directed networks from time courses, stationary or changing through time."""

from dynnetkit.dynamic._autoregression_ode import autoregression, ode
from dynnetkit.dynamic._dbn import dbn
from dynnetkit.dynamic._gene_set_network import gene_set_network
from dynnetkit.dynamic._iohmm.iohmm import branch_table, iohmm
from dynnetkit.dynamic._multitask import multitask
from dynnetkit.dynamic._nhdbn.nhdbn import nhdbn
from dynnetkit.dynamic._nsdbn.nsdbn import nsdbn
from dynnetkit.dynamic._scoring import score, score_in_time
from dynnetkit.dynamic._shared.edges import edge_changes, edge_table, to_graph
from dynnetkit.dynamic._tesla_keller.tesla_keller import keller, tesla

__all__ = [
    "autoregression",
    "branch_table",
    "dbn",
    "edge_changes",
    "edge_table",
    "gene_set_network",
    "iohmm",
    "keller",
    "multitask",
    "nhdbn",
    "nsdbn",
    "ode",
    "score",
    "score_in_time",
    "tesla",
    "to_graph",
]


def __dir__() -> list[str]:
    return __all__
