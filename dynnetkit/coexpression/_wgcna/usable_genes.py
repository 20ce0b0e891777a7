"""Choose the genes and samples that can be analysed, and say what was left out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.chance_bound import Stratum, strata_of
from dynnetkit.coexpression._wgcna.eigengenes import Summarizer, first_component
from dynnetkit.core.comparison import batch_cautions, without_batch
from dynnetkit.core.data import check_either, flattened
from dynnetkit.core.errors import InputError, count, some
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.results import recorded, steps
from dynnetkit.core.stats.correlation import Profiles
from dynnetkit.core.stats.scaling import mean_and_sd, unit_vectors
from dynnetkit.core.time_model import designed
from dynnetkit.preprocess import filter_genes

COURSE_GENES = 5000
_FEWEST = 4
_FEWEST_TRUSTED_SAMPLES = 15


@dataclass(frozen=True)
class Usable:
    """An expression matrix, and the part of it that networks are built on."""

    expr: xr.DataArray
    dropped: np.ndarray  # for each gene the reason, or ""
    samples: np.ndarray  # mask
    profiles: Profiles  # of the usable genes on the usable samples
    course: xr.DataArray | None = None  # the time course whose arrays ``expr`` holds

    @property
    def genes(self) -> np.ndarray:
        """The mask of usable genes."""
        return self.dropped == ""

    @property
    def values(self) -> np.ndarray:
        return self.profiles.values

    @property
    def parameters(self) -> dict[str, object]:
        return {"correlation": self.profiles.method, "max_outliers": self.profiles.max_outliers}

    @cached_property
    def eigengenes(self) -> Summarizer:
        """From the usable genes' labels to their modules' eigengenes."""
        return Summarizer(self.values)

    @cached_property
    def strata(self) -> list[Stratum]:
        """The independent views of the samples, on which modules are tested against chance."""
        return strata_of(self.values, self.expr.isel(sample=self.samples))

    def for_all_genes(self, values: np.ndarray, fill: float = np.nan) -> np.ndarray:
        """Spread ``values``, whose first axis is the usable genes, over all the genes."""
        return _spread(values, self.genes, fill)

    def for_all_samples(self, values: np.ndarray) -> np.ndarray:
        """Spread ``values``, whose last axis is the usable samples, over all the samples."""
        return _spread(values.T, self.samples, np.nan).T

    @cached_property
    def cautions(self) -> list[str]:
        notes = batch_cautions(self.expr)
        for reason in np.unique(self.dropped[~self.genes]):
            names = self.expr["gene"].values[self.dropped == reason]
            notes.append(f"Left out {count(len(names), 'gene')} ({reason}): {some(names)}.")
        if len(names := self.expr["sample"].values[~self.samples]):
            notes.append(f"Left out {count(len(names), 'sample')} (mostly missing): {some(names)}.")
        genes, samples = self.values.shape
        if samples < _FEWEST_TRUSTED_SAMPLES:
            notes.append(
                f"With only {samples} samples, correlations are very uncertain; "
                f"{_FEWEST_TRUSTED_SAMPLES} or more are advised."
            )
        if samples > 10 * genes and samples > 1000:
            notes.append(
                f"There are {samples:,} samples but only {genes:,} genes. If the table is "
                'transposed, read it with genes="columns".'
            )
        if (share := first_component(unit_vectors(self.values))[1]) > 0.5:
            notes.append(
                f"One pattern holds {share:.0%} of all variance, so expect one giant module. "
                "Check for a tissue difference, or name a batch with dnk.set_design."
            )
        return notes


def _spread(values: np.ndarray, mask: np.ndarray, fill: float) -> np.ndarray:
    spread = np.full((len(mask), *values.shape[1:]), fill, values.dtype)
    spread[mask] = values
    return spread


def network_values(expr: xr.DataArray) -> xr.DataArray:
    """The values that networks are built on: logs, without the differences between batches.

    A time course gives one sample for each of its arrays.
    """
    return without_batch(on_log_scale(flattened(_checked(expr))))


def _checked(expr: xr.DataArray) -> xr.DataArray:
    expr = check_either(expr)
    return designed(expr) if "time" in expr.dims else expr


def most_variable_part(expr: xr.DataArray, genes: int | None) -> xr.DataArray:
    """The most variable ``genes``; by default all, or 5,000 of a time course."""
    expr = _checked(expr)
    if genes is None and ("time" not in expr.dims or len(expr) <= COURSE_GENES):
        return expr
    logs = on_log_scale(expr)
    most = COURSE_GENES if genes is None else genes
    chosen = filter_genes(network_values(logs), most_variable=most)
    return recorded(logs.sel(gene=chosen["gene"].values), steps(chosen)[-1])


def usable_part(
    expr: xr.DataArray, correlation: str = "pearson", max_outliers: float = 1.0
) -> Usable:
    """Drop constant genes, and genes and samples with half their values missing, until none are."""
    given = _checked(expr)
    expr, course = network_values(given), given if "time" in given.dims else None
    present = ~np.isnan(expr.values)
    dropped = np.full(expr.sizes["gene"], "", "U14")
    samples = np.ones(expr.sizes["sample"], bool)
    while True:
        _require(samples, "samples", expr)
        has = present & samples
        dropped[(dropped == "") & _is_sparse(has.sum(axis=1), samples.sum())] = "mostly missing"
        _, sd = mean_and_sd(expr.values[:, samples])
        dropped[(dropped == "") & (sd == 0)] = "constant"
        genes = dropped == ""
        _require(genes, "genes", expr)
        sparse = samples & _is_sparse(present[genes].sum(axis=0), genes.sum())
        if not sparse.any():
            break
        samples &= ~sparse
    values = expr.values[genes][:, samples]
    profiles = Profiles(values, correlation, max_outliers=max_outliers, dtype=np.float32)
    return Usable(expr, dropped, samples, profiles, course)


def _is_sparse(present: np.ndarray, total: int) -> np.ndarray:
    return (present <= total / 2) | (present < _FEWEST)


def _require(kept: np.ndarray, what: str, expr: xr.DataArray) -> None:
    if kept.sum() < _FEWEST:
        raise InputError(
            f"A network needs at least {_FEWEST} {what} that vary and are mostly present, but "
            f"the data ({count(expr.sizes['gene'], 'gene')} × "
            f"{count(expr.sizes['sample'], 'sample')}) have {kept.sum()}."
        )
