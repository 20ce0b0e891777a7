"""Single cells: sum them into samples for the other methods, and take the results back.

Clustering, embedding and pseudotime are scanpy's. The cells stay sparse until they are summed.
"""

from dynnetkit.cells._annotate import annotate
from dynnetkit.cells._metacells import metacells
from dynnetkit.cells._pseudobulk import pseudobulk
from dynnetkit.cells._read import read
from dynnetkit.cells._timecourse import timecourse

__all__ = ["annotate", "metacells", "pseudobulk", "read", "timecourse"]


def __dir__() -> list[str]:
    return __all__
