"""Label a fitted network, and say in a finding what it supports."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import count
from dynnetkit.core.results import finish
from dynnetkit.dynamic._shared.edges import EDGE, LIKELY, arrow, genes_of, pairs_of
from dynnetkit.dynamic._shared.support import can_support
from dynnetkit.dynamic._shared.transitions import Transitions

_NAMED = 3


def network_result(
    design: Transitions,
    method: str,
    score: np.ndarray,
    sign: np.ndarray,
    is_supported: np.ndarray,
    *,
    parameters: Mapping[str, Any],
    variables: Mapping[str, Any] | None = None,
    remark: str = "",
    cautions: Iterable[str] = (),
    seed: int | None = None,
) -> xr.Dataset:
    """Label a network whose rows are ``design.regulators`` and whose columns are all genes.

    Only the sign of ``sign`` is kept. ``variables`` are further ``(dims, values)`` by name.
    ``remark`` follows the edges in the finding. The design's cautions are passed on.
    """
    genes = design.course["gene"].values
    is_other = design.regulators[:, None] != np.arange(len(genes))
    result = xr.Dataset(
        {
            "edge_score": (EDGE, np.where(is_other, score, 0.0)),
            "edge_supported": (EDGE, is_supported),
            "edge_sign": (EDGE, (np.sign(sign) * is_other).astype(np.int8)),
            **(variables or {}),
        },
        coords={"regulator": design.regulator_ids, "target": genes, "directed": design.is_lagged},
    )
    if "time" in result.dims:
        result.coords["time"] = design.times
    if "symbol" in design.course.coords:
        result.coords["symbol"] = "target", design.course["symbol"].values
    return finish(
        result,
        method,
        data=design.course,
        parameters=parameters,
        finding=f"{_edge_finding(design, result)} {remark}".strip(),
        cautions=[*design.cautions, *cautions],
        seed=seed,
    )


def _edge_finding(design: Transitions, result: xr.Dataset) -> str:
    """The supported edges and, if they are few, the best candidates."""
    score, names = result["edge_score"].values, gene_names(genes_of(result))
    is_likely = (score >= LIKELY) & pairs_of(result)

    def best_of(is_edge: np.ndarray) -> tuple[int, str]:
        cells = np.argwhere(is_edge)[np.argsort(-score[is_edge], kind="stable")]
        ends = [(names[design.regulators[row]], names[column]) for row, column in cells[:_NAMED]]
        return len(cells), ", ".join(f"{a} {arrow(result)} {b}" for a, b in ends)

    supported, leaders = best_of(is_likely & result["edge_supported"].values)
    candidates, runners_up = best_of(is_likely & ~result["edge_supported"].values)
    if supported:
        finding = f"{count(supported, 'supported edge')}{_before_list(supported)}{leaders}."
    elif can_support(design):
        finding = "No edge is supported."
    else:
        finding = "No edge is supported: the study is too small to tell one from a shared trend."
    if not candidates:
        return finding
    finding += f" {count(candidates, 'unconfirmed candidate')}"
    return finding + (f"{_before_list(candidates)}{runners_up}." if supported <= _NAMED else ".")


def _before_list(total: int) -> str:
    return ", led by " if total > _NAMED else ": "


def likely_changepoints(probability: np.ndarray) -> list[int]:
    """The peaks of ``probability(time)`` that, with the times next to them, are likely.

    >>> likely_changepoints(np.array([0, 0.2, 0.4, 0.1, 0, 0, 0.3, 0, 0.9]))
    [2, 8]
    """
    left, reach, peaks = probability.copy(), max(len(probability) // 25, 1), []
    while left.max() > 0:
        peak = int(left.argmax())
        near = slice(max(peak - reach, 0), peak + reach + 1)
        if left[near].sum() >= LIKELY:
            peaks.append(peak)
        left[near] = 0
    return sorted({*peaks, *np.flatnonzero(probability > LIKELY).tolist()})
