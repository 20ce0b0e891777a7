"""Small parts of an interaction network that matter in one context.

``cossy`` ranks the subnetworks that tell classes of samples apart, ``active`` searches for
connected genes that changed together, and ``stitch`` joins what either found. ``timed_flow`` and
``temporal_pathway`` follow a response through the network in time.
"""

from dynnetkit.subnetworks._active.active import active
from dynnetkit.subnetworks._cossy.classifier import cross_validate, predict
from dynnetkit.subnetworks._cossy.cossy import cossy
from dynnetkit.subnetworks._partition import partition
from dynnetkit.subnetworks._results import members, to_graph
from dynnetkit.subnetworks._stitch import stitch
from dynnetkit.subnetworks._timexnet import timed_flow
from dynnetkit.subnetworks._tps import temporal_pathway

__all__ = [
    "active",
    "cossy",
    "cross_validate",
    "members",
    "partition",
    "predict",
    "stitch",
    "temporal_pathway",
    "timed_flow",
    "to_graph",
]


def __dir__() -> list[str]:
    return __all__
