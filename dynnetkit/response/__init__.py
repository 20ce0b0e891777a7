"""How a whole transcriptome responds in time: which genes, when, and through which regulators."""

from dynnetkit.response._genes import genes
from dynnetkit.response._regulators import regulators

__all__ = ["genes", "regulators"]


def __dir__() -> list[str]:
    return __all__
