"""Consensus modules: those that several data sets have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from dynnetkit.coexpression._shared_genes import common_power, usable_in_all
from dynnetkit.coexpression._wgcna.adjacency import soften
from dynnetkit.coexpression._wgcna.linkage import average_linkage, tree_variables
from dynnetkit.coexpression._wgcna.matrices import connectivity_of, mirror, require_matrix
from dynnetkit.coexpression._wgcna.module_summary import describe_modules, size_finding
from dynnetkit.coexpression._wgcna.modules import ONLY_CHANCE, cut_and_trim
from dynnetkit.coexpression._wgcna.options import ModuleOptions, network_code
from dynnetkit.coexpression._wgcna.tom import to_overlap
from dynnetkit.coexpression._wgcna.trim_merge import merge
from dynnetkit.coexpression._wgcna.usable_genes import Usable
from dynnetkit.core.errors import InputError, check_choice
from dynnetkit.core.results import finish
from dynnetkit.core.work import run_blocks, spans, stream_blocks

_MIN_KME = 0.2  # lower than for one data set, because it is the least of several
_CALIBRATION_QUANTILE = 0.95
_BITS_IGNORED = 12  # of a float32's 23, which leaves over three digits


def consensus_modules(
    sets: Sequence[xr.DataArray] | Mapping[str, xr.DataArray],
    power: float | None = None,
    *,
    network: str = "unsigned",
    correlation: str = "pearson",
    max_outliers: float = 1.0,
    **cut_options: Any,
) -> xr.Dataset:
    """Find consensus modules: those that are present in every one of several data sets.

    Each set's TOM is raised to the power that gives it the first set's 95th percentile. The
    consensus TOM is the smallest of these for each pair of genes. It is then clustered and cut as
    in ``modules``.

    Parameters
    ----------
    sets : list or dict of xarray.DataArray
        Two or more data sets with dims ``(gene, sample)``. Genes are matched by id, or else by
        symbol.
    power : float, optional
        The soft-threshold power. By default, the highest that is suggested for any set.
    network : {"unsigned", "signed", "signed hybrid"}, default "unsigned"
        An unsigned network also links genes that run opposite to each other. The other two do not.
    correlation : {"pearson", "spearman", "bicor"}, default "pearson"
        The correlation. Spearman's and the biweight midcorrelation (bicor) resist outlying samples.
    max_outliers : float, default 1.0
        For bicor, the largest share of samples on each side that may count as outliers.
    **cut_options
        The options of ``modules`` for cutting, trimming and merging. ``min_kme`` is 0.2 unless
        given.

    Returns
    -------
    xarray.Dataset
        The modules of the first set's genes. For one set's eigengenes, call
        ``module_eigengenes(expr, result)``.

        - ``label``, ``color``, ``unmerged_label``, ``dropped``, ``module_size``, ``tree_children``,
          ``tree_height``, ``tree_position``: as in ``modules``.
        - ``kme(data_set, gene, module)``, ``variance_explained(data_set, module)``: in each set.
        - ``p_value(module)``: the largest over the sets.
        - ``calibration_exponent(data_set)``: the power to which each TOM was raised.

    References
    ----------
    Langfelder P, Horvath S (2007). Eigengene networks for studying the relationships between
    co-expression modules. BMC Syst Biol 1:54.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, other = dnk.simulate.coexpression_pair(genes=600, modules=4, lost=[2])
    >>> dnk.coexpression.consensus_modules([expr, other], power=4).sizes["module"]
    3
    """
    if isinstance(sets, Sequence):
        sets = {f"set {number}": expr for number, expr in enumerate(sets, start=1)}
    if not isinstance(sets, Mapping) or len(sets) < 2:
        raise InputError("A consensus needs a list or dict of two or more expression matrices.")
    for name in cut_options:
        check_choice("option", name, asdict(ModuleOptions()))
    cut_options.setdefault("min_kme", _MIN_KME)
    cut = ModuleOptions(**cut_options)
    network_code(network)
    usables, notes = usable_in_all(sets, correlation, max_outliers)
    first = usables[0]
    require_matrix(len(first.values), bytes_per_entry=8)
    power, doubts = common_power(usables, power, network)

    consensus = _overlap(first, power, network)
    target = _high_quantile(consensus)
    exponents = [
        1.0,
        *(_lower(consensus, _overlap(u, power, network), target) for u in usables[1:]),
    ]
    tree = average_linkage(consensus)
    unmerged = cut_and_trim(tree, consensus, usables, network, cut)
    labels = merge(unmerged, usables, cut.merge_height)
    result = _describe(labels, usables)
    if labels.any() and (result["p_value"] > cut.alpha).all():
        notes.append(ONLY_CHANCE)
        result = _describe(unmerged := np.zeros_like(labels), usables)

    result = result.assign(
        unmerged_label=("gene", first.for_all_genes(unmerged, 0)),
        calibration_exponent=("data_set", exponents),
    ).assign(tree_variables(tree, first.genes))
    result = result.assign_coords(data_set=[str(name) for name in sets])
    finding, more_doubts = size_finding(result, cut.alpha)
    return finish(
        result,
        "coexpression.consensus_modules",
        data=first.expr,
        parameters={"power": power, "network": network} | first.parameters | asdict(cut),
        finding=f"Consensus of {len(sets)} data sets: {finding[0].lower()}{finding[1:]}",
        cautions=notes + doubts + more_doubts,
    )


def _overlap(usable: Usable, power: float, network: str) -> np.ndarray:
    weights = soften(usable.profiles.matrix(), power, network)
    return mirror(to_overlap(weights, connectivity_of(weights)))


def _high_quantile(overlap: np.ndarray) -> float:
    """The calibration quantile of all pairs, without a sorted copy.

    Positive floats sort as their bits do, so a count of leading bits is a fine histogram.
    """
    genes, bins = len(overlap), 1 << (30 - _BITS_IGNORED)

    def count(rows: slice) -> np.ndarray:
        leading = (overlap[rows].view(np.int32) >> _BITS_IGNORED).clip(0, bins - 1)
        return np.bincount(leading.ravel(), minlength=bins)

    counts = sum(stream_blocks(count, spans(genes, 256), "Calibrating overlaps"))
    # The diagonal's ones lie above every pair, so they need only be left out of the total.
    place = np.searchsorted(np.cumsum(counts), _CALIBRATION_QUANTILE * genes * (genes - 1))
    middle = np.int32((2 * place + 1) << (_BITS_IGNORED - 1))
    return float(np.clip(middle.view(np.float32), 1e-30, 1 - 1e-6))


def _lower(consensus: np.ndarray, overlap: np.ndarray, target: float) -> float:
    """Calibrate ``overlap``, lower ``consensus`` to it in place, and give the exponent."""
    exponent = float(np.log(target) / np.log(_high_quantile(overlap)))
    lower = partial(_lower_rows, consensus, overlap, exponent)
    run_blocks(lower, spans(len(overlap), 256), "Taking the consensus")
    return exponent


def _lower_rows(consensus: np.ndarray, overlap: np.ndarray, exponent: float, rows: slice) -> None:
    np.minimum(consensus[rows], overlap[rows] ** exponent, out=consensus[rows])


def _describe(labels: np.ndarray, usables: list[Usable]) -> xr.Dataset:
    each = [describe_modules(labels, usable).drop_dims("sample") for usable in usables]
    stacked = {
        name: (("data_set", *each[0][name].dims), np.array([one[name].values for one in each]))
        for name in ("kme", "variance_explained")
    }
    p_value = np.max([one["p_value"].values for one in each], axis=0)
    return each[0].assign(stacked).assign(p_value=("module", p_value))
