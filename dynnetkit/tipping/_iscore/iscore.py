"""The I-score: how inconsistent is each time's differential network with those before it?"""

from concurrent.futures import Executor
from dataclasses import asdict, dataclass

import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.design.facts import Role
from dynnetkit.core.errors import check_choice, check_number
from dynnetkit.core.work import Seed, seed_of, steps
from dynnetkit.tipping._arms import Arms, split_arms
from dynnetkit.tipping._background import background_edges
from dynnetkit.tipping._iscore.differential_network import BASELINES, Changes, baselines, changes
from dynnetkit.tipping._iscore.hmm import PRE_RATE_AT_START, Model, baum_welch
from dynnetkit.tipping._iscore.local_networks import LocalNetworks, choose_centres
from dynnetkit.tipping._moments import means, moments, present, quotient
from dynnetkit.tipping._peak_test.shuffles import peak_test
from dynnetkit.tipping._verdict import (
    BY_GENE,
    Variables,
    leave_one_out,
    network_variables,
    tipping_result,
)

# The first time has no differential network, and the second none to train on.
FIRST_CANDIDATE = 2
# The exponent of the power mean over local networks. A plain mean dilutes a small module.
SUMMARIES = {"focused": 4, "mean": 1}


def iscore(
    course: xr.DataArray,
    network: nx.Graph | None = None,
    control: Role = None,
    permutations: int = 199,
    *,
    case: str | None = None,
    alpha: float = 0.05,
    switch_prior: float = 0.1,
    baseline: str = "earlier",
    summary: str = "focused",
    rng: Seed = 0,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Find a tipping point (the pre-disease state) with the inconsistency score, or I-score.

    At each time, a gene whose variance rose and an edge whose |r| rose count as events. A local
    network is a centre gene, its neighbours and the edges among them. The centres are all genes or,
    with a control arm, those that differ from it.

    For each candidate time from the third on, a hidden Markov model with a normal and a pre-disease
    state is trained on the earlier events. With e = ``switch_prior``, a local network with d events
    then scores::

        I = e f_pre(d) / (e f_pre(d) + (1 − e) f_normal(d))

    The I-score is the mean of these over the local networks, weighted by their n nodes.

    Parameters
    ----------
    course : xarray.DataArray
        A time course with dims ``(gene, sample, time)``.
    network : networkx.Graph, optional
        An interaction network. Without one, each gene is joined to its five most correlated genes.
    control : str or False, optional
        The name of the control arm. By default that of ``dnk.design``; ``False`` uses none.
    permutations : int, default 199
        The number of permutations to start with. More are run while p is too near 0.05 to be sure
        of its side. 0 skips the test.
    case : str, optional
        The arm to analyse, if there are several besides the control.
    alpha : float, default 0.05
        The p-value at which a rise in variance or correlation is an event.
    switch_prior : float, default 0.1
        The prior probability of leaving the normal state at each time.
    baseline : {"earlier", "previous"}, default "earlier"
        Compare each time with all earlier times pooled, or with the previous one only.
    summary : {"focused", "mean"}, default "focused"
        The focused mean (Σ n I⁴ / Σ n)^¼ keeps a small module from being diluted. The plain mean is
        Σ n I / Σ n.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        The scores, and the test of their peak.

        - ``is_warning(time)``: the claim. ``verdict(time)`` is "early warning" or the reason why
          not: "within chance", "untested", "means have moved", "slight rise", "first time" or
          "last time".
        - ``peak_time``, ``p_value``: the strongest warning or else the best candidate, and its
          p-value. Without a test, the time of the highest ``score``, and NaN.
        - ``score(time)``, ``replicates(time)``: the I-score, and the number of samples behind it.
        - ``pair_score(time)``, ``pair_peak_time``, ``time_p_value(time)``: the fluctuation score,
          which is what is tested; its peak; and its p-values, family-wise over times.
        - ``null_peak``, ``null_low``, ``null_high``: each shuffle's highest fluctuation score, and
          the band of chance. A time passes if it is above ``null_high``.
        - ``variance_ratio(time)``, ``mean_shift(time)``: the leading genes' variance over that at
          the other times, and how far their means have moved, in SDs.
        - ``score_without(sample, time)``, ``score_low``, ``score_high``: the score with one
          replicate left out (of more than 20, a fifth of them), and its range.
        - ``control_score(time)``, ``control_local_score(gene, time)``: of the control arm, if any.
        - ``local_score(gene, time)``: the score of each local network.
        - ``candidate_score(candidate, time)``, ``normal_rate``, ``pre_rate``: each candidate's
          curve, and its model's two rates of events.
        - ``node_change(gene, time)``, ``edge_change(edge, time)``: the differential network. 1 is
          gained and −1 lost.
        - ``source(edge)``, ``target(edge)``, ``correlation``, ``baseline_correlation``,
          ``mean_expression``, ``deviation``: the edges and genes at each time.

    Notes
    -----
    The paper's own choices are ``baseline="previous", summary="mean"``. The test is an addition:
    it tests how much the local networks differ between replicates, so that a mere shift in mean
    expression cannot pass. It needs four replicates, or three and a control arm.

    References
    ----------
    Chen P, Li Y, Liu X, Liu R, Chen L (2017). Detecting the tipping points in a three-state model
    of complex diseases by temporal differential networks. J Transl Med 15:217.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.tipping_course(genes=500, module=40)
    >>> result = dnk.tipping.iscore(course, network)
    >>> result.peak_time.item(), result.is_warning.sel(time=6).item()
    (6.0, True)
    """
    check_number("permutations", permutations, 0, whole=True)
    check_number("alpha", alpha, 1e-6, 0.4)
    check_number("switch_prior", switch_prior, 1e-6, 0.9)
    check_choice("baseline", baseline, BASELINES)
    check_choice("summary", summary, SUMMARIES)
    rule, seed = Rule(alpha, switch_prior, baseline, summary), seed_of(rng)
    design = split_arms(course, control, case)
    genes = design.course.sizes["gene"]

    edges, cautions = background_edges(design.course, network, design.noise)
    centres, notes = choose_centres(edges, design.case, design.own_control)
    networks = LocalNetworks(edges, genes, centres)
    found = Candidates(design.case, networks, rule)
    if (present(design.case).sum(axis=1) < 4).any():
        notes.append(
            "With three replicates, only changes in the genes' variances can be tested. The "
            "changed edges shown at those times are the largest changes, and are untested."
        )

    variables = _scores(design, found) | _differential_networks(design, found)
    if design.control is not None:
        beside = Candidates(design.control, networks, rule)
        variables["control_score"] = "time", beside.score
        variables["control_local_score"] = BY_GENE, beside.by_gene
    test = peak_test(design, edges, centres, ~np.isnan(found.score), permutations, seed, executor)
    options = design.options | {"permutations": permutations}
    return tipping_result(
        design,
        "iscore",
        found.score,
        variables,
        label="I-score",
        test=test,
        parameters=options | asdict(rule) | {"edges": edges.shape[1], "centres": len(centres)},
        cautions=cautions + notes,
        seed=seed,
    )


@dataclass(frozen=True)
class Rule:
    """The options that turn replicates into scores."""

    alpha: float
    switch_prior: float
    baseline: str
    summary: str


class Candidates:
    """Scores of ``values`` (time, replicate, gene). Times without a score hold NaN.

    ``curves`` is (candidate, time), ``local`` is (time, centre), and ``changes`` starts at the
    second time.
    """

    def __init__(self, values: np.ndarray, networks: LocalNetworks, rule: Rule) -> None:
        self.values, self.networks, self.rule = values, networks, rule
        times = len(values)
        self.moments = [
            moments(values[t], networks.edges) for t in steps(range(times), "Correlating genes")
        ]
        self.baselines = baselines(self.moments, rule.baseline)
        self.changes = [
            changes(now, before, rule.alpha)
            for now, before in zip(self.moments[1:], self.baselines, strict=True)
        ]
        events, items = np.stack([self._counts(each) for each in self.changes], axis=1)

        start = Model(rule.alpha, PRE_RATE_AT_START, rule.switch_prior)
        self.models: dict[int, Model] = {}
        self.curves = np.full((times, times), np.nan)
        self.local = np.full((times, len(networks.centres)), np.nan)
        for t in steps(range(FIRST_CANDIDATE, times), "Training on each candidate's past"):
            self.models[t] = baum_welch(
                events[: t - 1], items[: t - 1], start, self.models.get(t - 1)
            )
            local = self.models[t].switch_probability(events[:t], items[:t])
            self.curves[t, 1 : t + 1], self.local[t] = self._summary(local), local[-1]

    @property
    def score(self) -> np.ndarray:
        """Where each candidate's curve ends."""
        return self.curves.diagonal().copy()

    @property
    def by_gene(self) -> np.ndarray:
        """The local scores (gene, time); NaN for a gene that is no centre."""
        local = np.full((self.networks.genes, len(self.local)), np.nan)
        local[self.networks.centres] = self.local.T
        return local

    def score_without(self, t: int, left_out: np.ndarray) -> float:
        """The score of time ``t`` without some replicates. Its model saw only earlier times."""
        rest = moments(np.delete(self.values[t], left_out, axis=0), self.networks.edges)
        counts = self._counts(changes(rest, self.baselines[t - 1], self.rule.alpha))
        return float(self._summary(self.models[t].switch_probability(*counts)))

    def _counts(self, network: Changes) -> np.ndarray:
        # Only gains count, or leaving the critical state would make a second peak.
        return np.array([self.networks.count(network.gained), self.networks.count(network.tested)])

    def _summary(self, local: np.ndarray) -> np.ndarray:
        """The power mean over local networks, weighted by their nodes."""
        exponent = SUMMARIES[self.rule.summary]
        weight = self.networks.nodes * ~np.isnan(local)
        total = np.nansum(weight * local**exponent, axis=-1)
        return quotient(total, weight.sum(axis=-1), np.nan) ** (1 / exponent)


def _scores(design: Arms, found: Candidates) -> Variables:
    candidates, models = list(found.models), found.models.values()
    return {
        "candidate": design.course["time"].values[candidates].astype(float),
        "candidate_score": (("candidate", "time"), found.curves[candidates]),
        "normal_rate": ("candidate", [model.normal_rate for model in models]),
        "pre_rate": ("candidate", [model.pre_rate for model in models]),
        "local_score": (BY_GENE, found.by_gene),
        **leave_one_out(design, found.score, found.score_without),
    }


def _differential_networks(design: Arms, found: Candidates) -> Variables:
    genes = found.networks.genes
    correlation = np.array([each.correlation for each in found.moments], np.float32)
    before = np.full_like(correlation, np.nan)
    before[1:] = [each.correlation for each in found.baselines]
    sign = np.zeros((len(correlation), genes + correlation.shape[1]), np.int8)
    for t, changed in enumerate(found.changes, start=1):
        sign[t] = changed.sign
        if not changed.tested[genes:].any():
            sign[t, genes:] = _largest(np.abs(correlation[t]) - np.abs(before[t]), found.rule.alpha)
    return {
        "mean_expression": (BY_GENE, np.array([means(each) for each in design.case]).T),
        "deviation": (BY_GENE, np.sqrt([each.variance for each in found.moments]).T),
        "node_change": (BY_GENE, sign[:, :genes].T),
        **network_variables(
            design,
            found.networks.edges,
            correlation=correlation,
            baseline_correlation=before,
            edge_change=sign[:, genes:],
        ),
    }


def _largest(rise: np.ndarray, share: float) -> np.ndarray:
    """The sign of that share of the changes which are largest, for edges that allow no test."""
    rise = np.nan_to_num(rise)
    return np.sign(rise) * (np.abs(rise) >= np.quantile(np.abs(rise), 1 - share))
