"""Candidate regulators: prior knowledge about edges, and screening when there are too many."""

from functools import partial
from typing import TypeAlias

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.errors import InputError
from dynnetkit.core.matching import check_graph, match_genes
from dynnetkit.core.memory import require_memory
from dynnetkit.dynamic._shared.transitions import Transitions

Edges: TypeAlias = nx.Graph | pd.DataFrame | xr.DataArray
# What an edge without a weight, in a graph of prior knowledge, does to the odds.
UNWEIGHTED_ODDS = 10.0
MOST_UNSCREENED = 300
KEPT = 100
MOST_EDGES = 50_000_000
_ROUNDS = 3
FEWER_GENES = (
    "Fit the network to modules, with dnk.as_timecourse(dnk.coexpression.modules(course)), or to "
    "the activities of regulators, with "
    "dnk.as_timecourse(dnk.response.regulators(course, targets))."
)


def require_room(design: Transitions, bytes_per_edge: float, bytes_besides: float = 0) -> None:
    """Refuse a network that is too large to fit, and name the ways to a smaller one."""
    genes = len(design.usable)
    edges = len(design.regulators) * genes
    work = f"A network of {genes:,} genes, with {edges:,} possible edges,"
    way_out = f"{FEWER_GENES} Or keep fewer genes or candidate regulators."
    if edges > MOST_EDGES:
        raise InputError(f"{work} is past the limit of {MOST_EDGES:,}. {way_out}")
    require_memory(edges * bytes_per_edge + bytes_besides, work, way_out)


def edge_matrix(
    edges: Edges,
    data: xr.DataArray | xr.Dataset,
    regulators: np.ndarray,
    what: str,
    *,
    absent: float,
    unweighted: float,
) -> tuple[np.ndarray, list[str]]:
    """The weights from the genes at ``regulators`` to every gene, and cautions on the match.

    A table has regulators in rows and targets in columns. An undirected edge counts both ways.
    """
    if isinstance(edges, xr.DataArray) and edges.ndim == 2:
        edges = edges.transpose("regulator", ..., missing_dims="ignore").to_pandas()
    if isinstance(edges, pd.DataFrame):
        names, cells = [*edges.index, *edges.columns], edges.stack(future_stack=True).dropna()
        listed = [(a, b, value) for (a, b), value in cells[cells != absent].items()]
    else:
        names = list(check_graph(edges))
        listed = list(edges.to_directed(as_view=True).edges(data="weight", default=unweighted))
    found, cautions = match_genes(data, names, what)

    row_of = {gene: row for row, gene in enumerate(regulators.tolist())}
    matrix = np.full((len(regulators), data.sizes["gene"]), absent)
    for a, b, value in listed:
        if isinstance(value, str) or not np.isfinite(value):
            raise InputError(f"In {what}, {a} → {b} has the weight {value!r}, not a number.")
        for gene in row_of.keys() & found.get(a, []):
            matrix[row_of[gene], found.get(b, [])] = value
    return matrix, cautions


def prior_log_odds(design: Transitions, edge_prior: Edges | None) -> tuple[np.ndarray, list[str]]:
    """The log of the factor by which ``edge_prior`` multiplies each edge's odds; 0 forbids it.

    Signed weights are no factors: the largest counts as an unweighted edge, whichever its sign.
    """
    if edge_prior is None:
        return np.zeros((len(design.regulators), len(design.usable))), []
    matrix = partial(edge_matrix, edge_prior, design.course, design.regulators, "edge_prior")
    if largest := _largest_signed_weight(edge_prior):
        weights, cautions = matrix(absent=0.0, unweighted=largest)
        return np.log(UNWEIGHTED_ODDS) * np.abs(weights) / largest, cautions
    odds, cautions = matrix(absent=1.0, unweighted=UNWEIGHTED_ODDS)
    with np.errstate(divide="ignore"):
        return np.log(odds), cautions


def _largest_signed_weight(edges: Edges) -> float:
    """The size of the largest weight if weights are signed, as −1 and 1 are; otherwise 0."""
    if is_table := isinstance(edges, pd.DataFrame | xr.DataArray):
        listed = np.ravel(edges)
    else:
        listed = np.array([w for *_, w in check_graph(edges).edges(data="weight")], object)
    weights = pd.to_numeric(listed, errors="coerce").astype(float)
    weights = weights[np.isfinite(weights)]
    # As factors, a graph's weights of 1 would say nothing. They are activators.
    is_signed = (weights < 0).any() or (not is_table and (weights == 1).all())
    return float(np.abs(weights).max(initial=0)) if is_signed else 0.0


def describe_edges(edge_prior: Edges | None, log_odds: np.ndarray) -> str | None:
    """What a result's parameters say of ``edge_prior``, which is too large to keep there."""
    return None if edge_prior is None else f"weights on {np.count_nonzero(log_odds):,} edges"


def screened(design: Transitions, target: int, log_odds: np.ndarray) -> np.ndarray:
    """``design.candidates(target)``, without forbidden ones and cut to ``KEPT`` if too many.

    A candidate's merit is its best partial correlation with the target during a few rounds of
    forward selection, so one that matters only beside another parent is kept too.
    """
    candidates = design.candidates(target)
    candidates = candidates[np.isfinite(log_odds[candidates])]
    if len(candidates) <= MOST_UNSCREENED:
        return candidates
    rows = design.measured[:, target]
    columns = np.append(design.regulators[candidates], target)
    table = np.column_stack([design.before[:, columns], design.after[:, target]])[rows]
    table -= table.mean(axis=0)

    merit, chosen = np.full(len(candidates), -np.inf), len(candidates)  # first, the own lag
    for _ in range(_ROUNDS):
        explained = table[:, chosen].copy()
        table -= np.outer(explained, explained @ table / (explained @ explained + 1e-9))
        length = np.sqrt(np.einsum("ij,ij->j", table, table) + 1e-9)
        correlation = (table[:, -1] @ table / length)[:-2] / length[-1]
        gain = log_odds[candidates] - len(table) / 2 * np.log(1 - correlation**2 + 1e-12)
        merit, chosen = np.maximum(merit, gain), int(gain.argmax())
    return np.sort(candidates[np.argsort(-merit, kind="stable")[:KEPT]])


def most_candidates(design: Transitions) -> int:
    """The most candidates that a target is left with."""
    is_regulator = np.isin(np.arange(len(design.usable)), design.regulators)
    # A regulator is no candidate for itself.
    most = int((design.usable & is_regulator).sum() - is_regulator[design.usable].all())
    return most if most <= MOST_UNSCREENED else KEPT


def screening_cautions(design: Transitions) -> list[str]:
    """Say so if candidates are screened."""
    regulators = int(design.usable[design.regulators].sum())
    if most_candidates(design) >= regulators - 1:
        return []
    return [
        f"Of {regulators:,} candidate regulators, only the {KEPT} that best predict each target "
        "were searched; the others score 0. Name candidates with regulators=[...] to avoid this. "
        + FEWER_GENES
    ]
