"""Permutation tests: repeat an analysis on shuffled data, and rank the real result among those."""

from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial

import numpy as np

from dynnetkit.core.errors import check_number
from dynnetkit.core.work import block_seeds, check_cancelled, run_blocks, spans

Trial = Callable[[np.random.Generator], np.ndarray | float]
_Stream = tuple[np.random.SeedSequence, int]  # a seed, and how many trials draw from it


def permutation_null(
    trial: Trial,
    permutations: int,
    seed: int,
    description: str,
    executor: Executor | None,
    *,
    per_block: int = 10,
    per_seed: int = 1,
) -> np.ndarray:
    """The values of ``trial``, which shuffles the data and analyses them, along the first axis.

    A worker takes ``per_block`` trials at a time, and ``per_seed`` trials in a row share a random
    generator. Neither the workers nor their number change the values.
    """
    check_number("permutations", permutations, 0, 1_000_000, whole=True)
    sizes = [span.stop - span.start for span in spans(permutations, per_seed)]
    streams = list(zip(block_seeds(seed, len(sizes)), sizes, strict=True))
    blocks = [streams[span] for span in spans(len(streams), max(per_block // per_seed, 1))]
    done = run_blocks(partial(_run_trials, trial), blocks, description, executor)
    return np.array([value for block in done for value in block])


def _run_trials(trial: Trial, streams: list[_Stream]) -> list[np.ndarray | float]:
    values = []
    for seed, trials in streams:
        check_cancelled()
        random = np.random.default_rng(seed)
        values += [trial(random) for _ in range(trials)]
    return values


def permutation_p_value(observed: np.ndarray | float, null: np.ndarray) -> np.ndarray:
    """(1 + the null values at least as large) / (1 + their number), for each observed value.

    With each permutation's maximum as ``null``, the p-values are family-wise. Without any
    permutations they are NaN.

    >>> permutation_p_value(np.array([9.0, 2.0]), np.array([1.0, 2.0, 3.0])).tolist()
    [0.25, 0.75]
    """
    observed = np.asarray(observed, float)
    # Values that differ only by rounding are ties, and ties count against the finding.
    threshold = np.where(observed > 0, observed * (1 - 1e-9), observed * (1 + 1e-9))
    smaller = np.searchsorted(np.sort(null), threshold)
    return np.where(
        np.isnan(observed) | (len(null) == 0), np.nan, (1 + len(null) - smaller) / (1 + len(null))
    )


def shuffled_within(
    labels: np.ndarray, blocks: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """The labels, shuffled only among the samples of each block, such as a batch or a subject."""
    shuffled, order = np.empty_like(labels), random.permutation(len(labels))
    shuffled[np.argsort(blocks, kind="stable")] = labels[
        order[np.argsort(blocks[order], kind="stable")]
    ]
    return shuffled
