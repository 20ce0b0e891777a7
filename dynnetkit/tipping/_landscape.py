"""The landscape DNB (l-DNB): how much each single sample disturbs a reference's correlations."""

from numbers import Integral

import networkx as nx
import numpy as np
import xarray as xr
from scipy import special

from dynnetkit.core.data import check_expression, select
from dynnetkit.core.design.facts import Role
from dynnetkit.core.errors import InputError, check_number
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.work import steps
from dynnetkit.tipping._arms import Arms, split_arms
from dynnetkit.tipping._background import background_edges
from dynnetkit.tipping._moments import Moments, means, moments, present, quotient, residuals
from dynnetkit.tipping._verdict import BY_GENE, BY_SAMPLE, network_variables, tipping_result

FEWEST_REFERENCE, FEWEST_NEIGHBOURS = 4, 3
_AMBIGUOUS = (
    "A single sample cannot tell a fluctuation from a lasting shift: "
    "both lie far from the reference, and both raise this score."
)


def landscape(
    course: xr.DataArray,
    network: nx.Graph | None = None,
    control: Role = None,
    *,
    case: str | None = None,
    reference: xr.DataArray | int | None = None,
    alpha: float = 0.05,
    top: int = 50,
) -> xr.Dataset:
    """Score single samples by the landscape DNB (l-DNB), for studies without replicates.

    Each sample in turn is added to n reference samples, which changes each edge's correlation by
    Δr. The edges with a significant |Δr| (n − 1) / (1 − r²) are the sample's own network. With z
    the expression in SDs of the reference, a gene with three or more neighbours there scores::

        mean |z| of it and them × mean |Δr| to them / mean |Δr| of their other edges

    A sample's score is the mean over its ``top`` genes, and a time's score is the mean over its
    samples.

    Parameters
    ----------
    course : xarray.DataArray
        A time course with dims ``(gene, sample, time)``.
    network : networkx.Graph, optional
        An interaction network. Without one, each gene is joined to its five most correlated genes.
    control : str or False, optional
        The name of the control arm. By default that of ``dnk.design``; ``False`` uses none.
    case : str, optional
        The arm to analyse, if there are several besides the control.
    reference : xarray.DataArray or int, optional
        Healthy samples with dims ``(gene, sample)``, or a number of first times. By default the
        control arm, or else the first third of the times.
    alpha : float, default 0.05
        The p-value at which an edge counts as disturbed.
    top : int, default 50
        How many genes make a sample's score.

    Returns
    -------
    xarray.Dataset
        The scores. Single samples allow no test, so ``p_value`` is NaN, ``is_warning`` is False and
        the ``verdict`` is "untested" at every time.

        - ``score(time)``, ``peak_time``, ``sample_score(sample, time)``: of each time and each
          sample.
        - ``local_score(gene, time)``: of each gene.
        - ``node_change``, ``edge_change``, ``source``, ``target``, ``correlation``,
          ``baseline_correlation``, ``mean_expression``, ``deviation``, ``replicates``: as in
          ``iscore``.

    Notes
    -----
    A single sample cannot tell a fluctuation from a lasting shift. Both raise this score.

    References
    ----------
    Liu X, et al. (2019). Detection for disease tipping points by landscape dynamic network
    biomarkers. Natl Sci Rev 6:775–785.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> options = {"replicates": 1, "times": 30, "strength": 10, "shift": 0, "rng": 1}
    >>> course, network = dnk.simulate.tipping_course(**options)
    >>> dnk.tipping.landscape(course, network).peak_time.item()
    20.0
    """
    check_number("alpha", alpha, 1e-6, 0.4)
    check_number("top", top, 1, whole=True)
    design = split_arms(course, control, case, fewest_replicates=1)
    normal, first = _reference(design, reference)
    edges, cautions = background_edges(design.course, network, [residuals(normal)[0]])
    usual, centre = moments(normal, edges), means(normal)

    times, samples, genes = design.case.shape
    sample_score, local = np.full((times, samples), np.nan), np.full((times, genes), np.nan)
    correlation = np.tile(usual.correlation.astype(np.float32), (times, 1))
    before, change = correlation.copy(), np.zeros(correlation.shape, np.int8)
    for t in steps(range(first, times), "Adding each sample to the reference"):
        there = present(design.case[t])
        each = [_disturbance(usual, values - centre, alpha) for values in design.case[t, there]]
        scores, r, disturbed = (np.array(part) for part in zip(*each, strict=True))
        sample_score[t, there] = np.sort(scores)[:, -top:].mean(axis=1)
        local[t], correlation[t] = scores.mean(axis=0), means(r)
        rise = np.nan_to_num(np.abs(correlation[t]) - np.abs(before[t]))
        change[t] = np.sign(rise) * (disturbed.mean(axis=0) >= 0.5)

    variables = {
        "sample_score": (BY_SAMPLE, sample_score.T),
        "local_score": (BY_GENE, local.T),
        "mean_expression": (BY_GENE, means(design.case).T),
        "deviation": (BY_GENE, np.sqrt(means((design.case - centre) ** 2)).T),
        "node_change": (BY_GENE, (local > 0).astype(np.int8).T),
        **network_variables(
            design, edges, correlation=correlation, baseline_correlation=before, edge_change=change
        ),
    }
    options = design.options | {"alpha": alpha, "top": top}
    return tipping_result(
        design,
        "landscape",
        means(sample_score.T),
        variables,
        label="landscape score",
        test=None,
        parameters=options | {"reference_times": first, "reference_samples": len(normal)},
        cautions=[*cautions, _AMBIGUOUS],
    )


def _reference(design: Arms, reference: xr.DataArray | int | None) -> tuple[np.ndarray, int]:
    """The reference samples (sample, gene), and how many of the case's first times they use."""
    times, first = len(design.case), 0
    if reference is not None and not isinstance(reference, Integral):
        given = on_log_scale(check_expression(reference), keep_genes=True)
        values = select(given, design.course, "gene").values.T
    elif reference is None and design.control is not None:
        values = design.control
    else:
        enough = np.searchsorted(present(design.case).sum(axis=1).cumsum(), FEWEST_REFERENCE) + 1
        first = min(max(times // 3, int(enough)), times - 2) if reference is None else reference  # type: ignore[assignment]
        check_number("reference", first, 1, times - 1, whole=True)
        values = design.case[:first]
    normal = values[present(values)]
    if len(normal) < FEWEST_REFERENCE:
        raise InputError(
            f"The reference needs {FEWEST_REFERENCE} samples, and it has {len(normal)}. "
            "Give healthy samples as reference=, or name a control arm."
        )
    return normal, first


def _disturbance(
    usual: Moments, offset: np.ndarray, alpha: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Local scores, new correlations and disturbed edges, for a sample at ``offset``."""
    (a, b), n = usual.edges, usual.freedom + 1
    pull = offset * np.sqrt(n / (n + 1))
    length = np.sqrt(usual.squares + pull**2)
    r = quotient(usual.products + pull[a] * pull[b], length[a] * length[b], np.nan)
    shift = np.abs(r - usual.correlation)
    disturbed = shift * usual.edge_freedom > special.ndtri(1 - alpha) * (1 - usual.correlation**2)

    centres, neighbours = np.concatenate([usual.edges, usual.edges[::-1]], axis=1)[
        :, np.tile(disturbed, 2)
    ]
    shift = np.tile(shift[disturbed], 2)

    def total(values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(centres, values, len(offset))

    z = np.nan_to_num(quotient(np.abs(offset), np.sqrt(usual.squares / n)))
    degree, shifts = total(), total(shift)
    inside = quotient(shifts, degree)
    outside = quotient(total(shifts[neighbours] - shift), total(degree[neighbours] - 1))
    spread = (z + total(z[neighbours])) / (degree + 1)
    score = spread * quotient(inside, outside, otherwise=1)
    return np.where(degree >= FEWEST_NEIGHBOURS, score, 0), r, disturbed
