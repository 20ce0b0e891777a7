"""Weigh the sets of terms that may explain a target's next value: the model of ``dbn``.

Each term is a pair of columns. Coefficients have the prior N(0, σ²), so a column's scale says how
large an effect is expected. With X the columns of a set and σ² integrated out, the evidence is

    log p(y | X) = −log det(X'X + I) / 2 − (n/2) log(y'y − y'X (X'X + I)⁻¹ X'y) + constant.

Sets grow one term at a time, and only the best of each size are grown further (a beam search).
Sets that the search never meets have so little evidence that they are given none.
"""

import math
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from dynnetkit.core.compiled import kernel
from dynnetkit.core.stats.scaling import z_scores
from dynnetkit.core.work import run_blocks, spans, steps
from dynnetkit.dynamic._shared.candidates import screened
from dynnetkit.dynamic._shared.transitions import Transitions

_EXPECTED_PARENTS, _LARGEST_ODDS, _STIMULUS_ODDS = 1.5, 0.25, 0.05
_TARGETS_PER_BLOCK = 16
# The model only approximates gene regulation, so its log evidence is divided by this.
TEMPERATURE = 1.5
_ROUNDS = 6
_FEWEST_PSEUDO_TARGETS, _MOST_PSEUDO_TARGETS = 0.5, 100
_KINK_SCALE = 0.55
VAGUE_SCALE = 10.0
_SHORTEST_STIMULATED, _MOST_STIMULI = 4, 100
ALWAYS = 2  # the first two terms, intercept and own lag, are in every set
_ECHOES = (0.0, 0.3, 0.6)
_BEAM, _KEPT_PER_SIZE, _KEPT = 24, 600, 1000
_SMALLEST_RESIDUAL = 0.01


class Search(NamedTuple):
    """The parts of the model, as ``dbn`` describes them."""

    fan_in: int = 5
    own_lag: bool = True
    nonlinear: bool = True
    stimuli: bool = True
    hubs: bool = True


def edge_posterior(
    design: Transitions, log_odds: np.ndarray, search: Search, executor: Executor | None
) -> tuple[np.ndarray, np.ndarray]:
    """The probability and the sign of each (regulator, target)."""
    pushes = stimulus_terms(design)[..., : None if search.stimuli else 0]
    responses = response_terms(design.before, search.nonlinear)
    regressions = _Regressions(design, responses, pushes, log_odds, search)
    usable = np.flatnonzero(design.usable)
    blocks = [usable[span] for span in spans(len(usable), _TARGETS_PER_BLOCK)]
    done = run_blocks(regressions.weigh_all, blocks, "Searching parent sets", executor)
    targets, sign = [each for block in done for each in block], np.zeros(log_odds.shape)
    for each in targets:
        sign[each.candidates, each.target] = each.sets.sign[each.edges]
    return edge_probabilities(targets, log_odds.shape, search.hubs), sign


class Sets(NamedTuple):
    """Sets of terms, one per row. Spare places hold term 0."""

    terms: np.ndarray
    log_evidence: np.ndarray
    sign: np.ndarray  # of each term's first coefficient, beside the best set


class Weighed(NamedTuple):
    """One target's sets. Its terms are those always present, its candidates, then stimuli."""

    target: int
    candidates: np.ndarray
    log_odds: np.ndarray  # of every term
    sets: Sets

    @property
    def edges(self) -> slice:
        return slice(ALWAYS, ALWAYS + len(self.candidates))


@dataclass(frozen=True)
class _Regressions:
    """All that a worker needs to weigh the sets of any target."""

    design: Transitions
    responses: np.ndarray
    pushes: np.ndarray
    log_odds: np.ndarray
    search: Search

    def weigh_all(self, targets: np.ndarray) -> list[Weighed]:
        return [self._weigh(target) for target in targets]

    def _weigh(self, target: int) -> Weighed:
        design = self.design
        candidates = screened(design, target, self.log_odds[:, target])
        always = np.zeros((len(design.sample), 2, ALWAYS))
        always[:, 0, 0] = VAGUE_SCALE
        always[..., 1] = self.search.own_lag * self.responses[..., target] * (VAGUE_SCALE, 1)
        parents = self.responses[..., design.regulators[candidates]]

        # The odds count candidates before screening, which has already looked at the data.
        odds = min(_EXPECTED_PARENTS / max(len(design.candidates(target)), 1), _LARGEST_ODDS)
        log_odds = np.concatenate(
            [
                np.zeros(ALWAYS),
                np.log(odds) + self.log_odds[candidates, target],
                np.full(self.pushes.shape[-1], np.log(_STIMULUS_ODDS)),
            ]
        )
        rows = np.flatnonzero(design.measured[:, target])
        follows = np.append(False, (np.diff(rows) == 1) & (np.diff(design.sample[rows]) == 0))
        terms = np.concatenate([always, parents, self.pushes], axis=-1)[rows]
        sets = weigh_sets(terms, design.after[rows, target], follows, log_odds, self.search.fan_in)
        return Weighed(target, candidates, log_odds, sets)


def edge_probabilities(targets: list[Weighed], shape: tuple[int, int], hubs: bool) -> np.ndarray:
    """The posterior of each (regulator, target), averaged over sets."""
    probability, boost = np.zeros(shape), np.zeros(shape)
    for _ in steps(range(_ROUNDS if hubs else 1), "Averaging over networks"):
        for each in targets:
            log_odds, terms = each.log_odds.copy(), each.sets.terms
            log_odds[each.edges] += boost[each.candidates, each.target]
            weight = softmax(each.sets.log_evidence / TEMPERATURE + log_odds[terms].sum(axis=1))
            by_term = np.bincount(terms.ravel(), weight.repeat(terms.shape[1]), len(log_odds))
            probability[each.candidates, each.target] = np.minimum(by_term[each.edges], 1)
        boost = _hub_log_odds(probability)
    return probability


def _hub_log_odds(probability: np.ndarray) -> np.ndarray:
    """How much likelier each edge is, given its regulator's other targets.

    Out-degrees are taken as Poisson with gamma-distributed rates, fitted by their mean and
    variance. If they vary no more than chance would have it, this changes next to nothing.
    """
    degree = probability.sum(axis=1, keepdims=True)
    mean, excess = degree.mean(), max(degree.var() - degree.mean(), 1e-12)
    pseudo = np.clip(mean**2 / excess, _FEWEST_PSEUDO_TARGETS, _MOST_PSEUDO_TARGETS)
    return np.log((degree - probability + pseudo) / (mean + pseudo))


def response_terms(before: np.ndarray, nonlinear: bool) -> np.ndarray:
    """For each gene, its value and a kink at its mean, as (row, 2, gene).

    Together they make a line whose slope differs between low and high values, which can bend
    like either end of a saturating response.
    """
    linear = z_scores(before, axis=0, ddof=0, size=1)
    kink = np.abs(linear) - np.abs(linear).mean(axis=0)
    kink -= linear * (kink * linear).mean(axis=0)
    return np.stack(
        [linear, _KINK_SCALE * nonlinear * z_scores(kink, axis=0, ddof=0, size=1)], axis=1
    )


def stimulus_terms(design: Transitions) -> np.ndarray:
    """For each long series, a shift and a slow drift within it alone, as (row, 2, series).

    They stand for an unrecorded push on the target, which would otherwise be blamed on whichever
    gene moves at the same time.
    """
    samples, lengths = np.unique(design.sample, return_counts=True)
    longest = np.argsort(-lengths, kind="stable")[:_MOST_STIMULI]
    chosen = samples[longest[lengths[longest] >= _SHORTEST_STIMULATED]]
    terms = np.zeros((len(design.sample), 2, len(chosen)))
    for term, sample in enumerate(chosen):
        rows = design.sample == sample
        step = design.step[rows]
        progress = (np.cumsum(step) - step / 2) / step.sum()
        terms[rows, 0, term], terms[rows, 1, term] = 1, np.sqrt(2) * np.cos(np.pi * progress)
    return terms


@kernel
def whiten(table: np.ndarray, follows: np.ndarray, echo: float) -> tuple[np.ndarray, float]:
    """Rows with independent errors, if those of ``table`` are eₜ − echo · eₜ₋₁; and log det.

    An error in measuring the target enters one step as the response and the next as the own lag,
    with the opposite sign. ``follows`` says which rows continue the row before.
    """
    white, log_determinant, deviation = np.zeros(table.shape), 0.0, 1.0
    for row in range(len(table)):
        carried = echo / deviation if follows[row] else 0.0
        deviation = math.sqrt(1 + echo**2 - carried**2)
        log_determinant += 2 * math.log(deviation)
        for column in range(table.shape[1]):
            value = table[row, column] + carried * white[row - 1, column]
            white[row, column] = value / deviation
    return white, log_determinant


def weigh_sets(
    terms: np.ndarray, response: np.ndarray, follows: np.ndarray, log_odds: np.ndarray, size: int
) -> Sets:
    """The sets of up to ``size`` of the ``terms(row, 2, term)`` that carry the posterior."""
    rows, _, total = terms.shape
    table = np.column_stack([terms.reshape(rows, -1), response])
    # A set's key is the sum of its terms' codes, whatever their order.
    codes = np.random.default_rng(0).integers(2**58, size=total) * (np.arange(total) > 0)
    found, weights, best = [], [], -np.inf
    for echo in _ECHOES:
        white, log_determinant = whiten(table, follows, echo)
        gram = white.T @ white
        sets, log_weight = _search(gram, rows, log_odds, size, codes)
        found.append(sets)
        weights.append(log_weight - log_determinant / 2)
        if weights[-1].max() > best:
            best, sign = weights[-1].max(), _signs(gram, sets[log_weight.argmax()])

    sets = np.concatenate(found)
    _, first, same = np.unique(codes[sets].sum(axis=1), return_index=True, return_inverse=True)
    sets, log_weight = sets[first], np.full(len(first), -np.inf)
    np.logaddexp.at(log_weight, same, np.concatenate(weights))
    # Every lone term is kept too, so that even the weakest edges have an order.
    is_kept = np.count_nonzero(sets, axis=1) <= 1
    is_kept[np.argsort(-log_weight)[:_KEPT]] = True
    log_evidence = log_weight - log_odds[sets].sum(axis=1)
    return Sets(sets[is_kept].astype(np.int16), log_evidence[is_kept], sign)


def _search(
    gram: np.ndarray, rows: int, log_odds: np.ndarray, size: int, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best sets of every size, and their log posterior weights."""
    beam, sets, weights = np.zeros((1, 1), np.int64), [], []
    for level in range(min(size, len(codes) - ALWAYS) + 1):
        grown = _grow(gram, rows, log_odds, beam).ravel()
        if level == 0:  # term 0 grows by term 1 into the set that has no parents
            top = np.array([1])
        else:
            top = np.argpartition(-grown, min(_KEPT_PER_SIZE, len(grown) - 1))[:_KEPT_PER_SIZE]
            top = top[np.argsort(-grown[top])][: np.isfinite(grown).sum()]
        larger = np.column_stack([beam[top // len(codes)], top % len(codes)])
        distinct = np.sort(np.unique(codes[larger].sum(axis=1), return_index=True)[1])
        sets.append(np.zeros((len(distinct), size), np.int64))
        sets[-1][:, :level] = larger[distinct, ALWAYS:]
        weights.append(grown[top[distinct]])
        beam = larger[distinct[:_BEAM]]
    return np.concatenate(sets), np.concatenate(weights)


@kernel
def _grow(gram: np.ndarray, rows: int, log_odds: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """The log posterior weight of each set with each further term.

    Term t has the columns t and t + terms of ``gram``, whose last is the response. One Cholesky
    factor per set, extended to all columns, leaves only a 2 × 2 problem per further term.
    """
    terms, columns, size = len(log_odds), len(gram), 2 * sets.shape[1]
    log_weight, factor = np.zeros((len(sets), terms)), np.zeros((size, columns))
    for row in range(len(sets)):
        base, residual = 0.0, gram[-1, -1]
        for i in range(size):
            term = sets[row, i // 2]
            pivot = term + terms * (i % 2)
            for column in range(columns):
                factor[i, column] = gram[pivot, column]
            for j in range(i):
                overlap = factor[j, pivot]
                for column in range(columns):
                    factor[i, column] -= overlap * factor[j, column]
            scale = 1 / math.sqrt(factor[i, pivot] + 1)
            for column in range(columns):
                factor[i, column] *= scale
            base += math.log(scale) + log_odds[term] / 2
            residual -= factor[i, -1] ** 2

        for a in range(terms):
            b = a + terms
            aa, ab, bb, ay, by = (
                gram[a, a] + 1,
                gram[a, b],
                gram[b, b] + 1,
                gram[-1, a],
                gram[-1, b],
            )
            for i in range(size):
                aa -= factor[i, a] ** 2
                ab -= factor[i, a] * factor[i, b]
                bb -= factor[i, b] ** 2
                ay -= factor[i, a] * factor[i, columns - 1]
                by -= factor[i, b] * factor[i, columns - 1]
            determinant = aa * bb - ab**2
            explained = (bb * ay**2 - 2 * ab * ay * by + aa * by**2) / determinant
            misfit = rows * math.log(residual - explained + _SMALLEST_RESIDUAL)
            log_weight[row, a] = base + log_odds[a] - (math.log(determinant) + misfit) / 2
        for i in range(sets.shape[1]):
            log_weight[row, sets[row, i]] = -np.inf
    return log_weight


def _signs(gram: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The sign of each term's covariance with the residual of the ``chosen`` set.

    For a term in the set that is its coefficient, since X'(y − Xw) = w under this prior.
    """
    terms, chosen = len(gram) // 2, np.union1d(chosen, range(ALWAYS))
    columns = np.append(chosen, chosen + terms)
    fit = np.linalg.solve(gram[np.ix_(columns, columns)] + np.eye(len(columns)), gram[-1, columns])
    return np.sign(gram[-1, :terms] - fit @ gram[columns, :terms])
