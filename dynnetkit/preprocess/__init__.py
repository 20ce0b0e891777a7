"""Prepare data for analysis. Each step returns new data and adds a sentence to ``steps(data)``.

Every function takes expression or a time course.
"""

from dynnetkit.core.results import steps
from dynnetkit.preprocess._batches import remove_batch, remove_covariate
from dynnetkit.preprocess._counts import log_cpm, size_factors
from dynnetkit.preprocess._differential import differential
from dynnetkit.preprocess._filters import drop_samples, filter_genes
from dynnetkit.preprocess._merging import average_replicates, to_symbols
from dynnetkit.preprocess._sample_quality import sample_quality
from dynnetkit.preprocess._scales import fuzzy_rank, log, normalize, quantile, z_score

__all__ = [
    "average_replicates",
    "differential",
    "drop_samples",
    "filter_genes",
    "fuzzy_rank",
    "log",
    "log_cpm",
    "normalize",
    "quantile",
    "remove_batch",
    "remove_covariate",
    "sample_quality",
    "size_factors",
    "steps",
    "to_symbols",
    "z_score",
]


def __dir__() -> list[str]:
    return __all__
