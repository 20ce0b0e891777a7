"""The stationary dynamic Bayesian network. Its search is in ``_shared.parent_sets``."""

from collections.abc import Hashable, Iterable
from concurrent.futures import Executor

import xarray as xr

from dynnetkit.core.errors import check_choice, check_number
from dynnetkit.dynamic._shared.candidates import (
    Edges,
    describe_edges,
    prior_log_odds,
    require_room,
    screening_cautions,
)
from dynnetkit.dynamic._shared.parent_sets import Search, edge_posterior
from dynnetkit.dynamic._shared.result import network_result
from dynnetkit.dynamic._shared.support import supported_edges
from dynnetkit.dynamic._shared.transitions import transitions_of


def dbn(
    course: xr.DataArray,
    *,
    regulators: Iterable[Hashable] | None = None,
    edge_prior: Edges | None = None,
    fan_in: int = 5,
    own_lag: bool = True,
    nonlinear: bool = True,
    stimuli: bool = True,
    hubs: bool = True,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Infer one directed network for a whole time course: a dynamic Bayesian network (DBN).

    Each gene y is predicted from its own last value and those of its parents x::

        y(t) = f₀(y(t − 1)) + Σₚ fₚ(xₚ(t − 1)) + stimuli + error

    Each f is a line with one kink, and the error allows for noise in measuring y. An edge's score
    is its posterior probability, averaged over sets of parents, with a prior of one or two parents
    for each gene. Nothing is random.

    Parameters
    ----------
    course : xarray.DataArray
        A time course with dims ``(gene, sample, time)``.
    regulators : list of str, optional
        The genes that may be regulators, by id or symbol. By default, all.
    edge_prior : networkx.Graph or table, optional
        Prior knowledge: factors on the edges' prior odds, with regulators in rows. A graph's edge
        without a ``weight`` counts 10, and 0 forbids an edge. In a signed graph, −1 and 1 both
        count 10, and the data decide the sign.
    fan_in : int, default 5
        The most parents and stimuli of one gene.
    own_lag : bool, default True
        Whether to include f₀, the gene's own last value.
    nonlinear : bool, default True
        Whether to include the kinks, which let a response saturate.
    stimuli : bool, default True
        Whether a gene may be pushed, in any one series, by something that was not measured.
    hubs : bool, default True
        Whether a regulator's other targets raise the prior odds of an edge, as far as the data show
        hubs.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        The network, along ``(regulator, target)``.

        - ``edge_score``: the posterior probability of each edge.
        - ``edge_supported``: whether the edge is more than a candidate (see Notes).
        - ``edge_sign``: 1 for activation and −1 for repression.

    Notes
    -----
    The score ranks the edges, but genes that answer one stimulus score highly too. In every model,
    an edge is *supported* only if it scores 0.5 or more and holds without the trends: the mean of
    each arm at each time, or the slow waves of a single series. A directed edge must also explain
    its target better than other genes do. All other edges are candidates.

    The posterior is tempered: the log evidence of each set of parents is divided by 1.5, because
    the model only approximates regulation. Scores are therefore less extreme than the model's own
    probabilities.

    Parent sets are found by a beam search. Of more than 300 candidate regulators, only the 100 that
    best predict each target are searched. An edge means prediction, not cause.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.gene_circuit()
    >>> result = dnk.dynamic.dbn(course)
    >>> bool(dnk.dynamic.score(result, truth).auroc > 0.6)
    True
    """
    switches = {"own_lag": own_lag, "nonlinear": nonlinear, "stimuli": stimuli, "hubs": hubs}
    for name, value in switches.items():
        check_choice(name, value, (False, True))
    check_number("fan_in", fan_in, 1, 20, whole=True)
    design = transitions_of(course, regulators=regulators)
    require_room(design, 80, 40_000 * len(design.usable))
    log_odds, cautions = prior_log_odds(design, edge_prior)

    search = Search(fan_in, **switches)
    score, sign = edge_posterior(design, log_odds, search, executor)
    known = score if search == Search() else None
    return network_result(
        design,
        "dynamic.dbn",
        score,
        sign,
        supported_edges(design, score, log_odds=log_odds, posterior=known, executor=executor),
        parameters={
            "regulators": None if regulators is None else design.regulator_ids,
            "edge_prior": describe_edges(edge_prior, log_odds),
            "fan_in": fan_in,
            **switches,
        },
        cautions=cautions + screening_cautions(design),
    )
