"""The fluctuation score: do some local networks swing more among one time's replicates than usual?

Each local network i is reduced to its eigengene y, in which genes that move in step add up. For
two replicates a and b, with d = |y_a − y_b|,

    energy_iab = log(d² + the median d²), less its mean over all pairs
    z_i(t)     = mean energy over the pairs of time t − 2 log(mean d at other times / mean d)
    score(t)   = (mean over i of max(weight × z_i(t), 0)⁴)^¼

So z is a robust log ratio of variances. The logarithm asks that all the replicates differ, and the
replicate that helps a network most is left out, so one odd animal makes no score. The weight grows
with the replicates and the network's size. The fourth power lets the few networks that surge
outweigh the many that do not, and picks them anew in each shuffle.

Three designs have a class each. It scores the times as they are, or after a shuffle.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dynnetkit.core.compiled import inlined, kernel
from dynnetkit.core.memory import require_memory
from dynnetkit.core.stats.permutations import shuffled_within
from dynnetkit.core.work import check_cancelled, run_blocks, spans
from dynnetkit.tipping._moments import means, present, quotient

WINDOW = 3
_MOST_NETWORKS, _FEWEST_NETWORKS, _TABLE_SIZE = 2000, 300, 10_000_000
_WORK_PER_BLOCK, _POWER_ROUNDS = 2e7, 5
_LEAST_FLOOR = 0.05  # of the mean square, for a network that is silent in most replicates


class Networks(NamedTuple):
    """Local networks: each one's centre gene, and a 0/1 row (network, gene) of its members."""

    centres: np.ndarray
    members: sparse.csr_array


class _Dealt:
    """Residuals that can be dealt out to the times anew. Followed subjects keep their own."""

    def __init__(self, noise: np.ndarray, networks: Networks, is_followed: bool) -> None:
        rows, self.time, subject = _standardised(noise, is_followed)
        self.stratum, self.sizes = subject * is_followed, np.bincount(self.time, None, len(noise))
        self.starts = np.concatenate([[0], self.sizes.cumsum()])
        self.members, self.eigengenes = _eigengenes(rows, networks, self.table_rows(len(rows)))
        self.weight = _size_weight(self.members)
        # An odd animal pulls its time's mean, which would make all the others look odd too.
        for own in np.split(self.eigengenes, self.starts[1:-1]):
            own -= np.median(own, axis=0) if len(own) else 0

    def table_rows(self, replicates: int) -> int:
        return replicates

    def order(self, random: np.random.Generator | None) -> np.ndarray:
        """The replicates, time by time."""
        order = np.arange(len(self.time))
        return order if random is None else shuffled_within(order, self.stratum, random)


class Pairs(_Dealt):
    """For a few replicates: all their pairs, whose differences are free of the time's mean."""

    def __init__(self, noise: np.ndarray, networks: Networks, is_followed: bool) -> None:
        super().__init__(noise, networks, is_followed)
        a, b = np.tril_indices(len(self.time), -1)
        require_memory(20 * len(a) * len(self.weight), "Testing the peak", "Use fewer times.")
        self.distance = np.abs(self.eigengenes[a] - self.eigengenes[b])
        # Within a time the true difference is known, so the stretch of the residuals is undone.
        within = self.time[a] == self.time[b]
        self.distance[within] *= np.sqrt(1 - 1 / self.sizes[self.time[a[within]], None])
        self.distance /= np.maximum(self.distance.mean(axis=0), 1e-30)
        self.energy = _log_energy(self.distance**2)
        self.work = int(np.sum(2 * self.sizes**2)) * len(self.weight)
        freedom = np.maximum(self.sizes - 1, 0)
        others = (1 - np.eye(len(freedom))) * freedom
        self.others = quotient(others, others.sum(axis=1)[:, None]).astype(np.float32)
        self.scale = np.outer(np.sqrt(np.maximum(freedom - 1, 0)), self.weight).astype(np.float32)

    def table_rows(self, replicates: int) -> int:
        return replicates * (replicates - 1) // 2

    def local(self, random: np.random.Generator | None = None) -> np.ndarray:
        """Weighted z (time, network)."""
        energy, distance = _among_pairs(self.energy, self.distance, self.order(random), self.starts)
        return (energy - 2 * np.log(self.others @ distance + 1e-3)) * self.scale

    def score(self, random: np.random.Generator | None = None) -> np.ndarray:
        return _pooled(self.local(random))


class Singles(_Dealt):
    """For many replicates: the time's centre is well known, so each one's own residual is its d.

    The work is then linear in their number, and z is just the mean energy.
    """

    def __init__(self, noise: np.ndarray, networks: Networks, is_followed: bool) -> None:
        super().__init__(noise, networks, is_followed)
        self.energy = _log_energy(self.eigengenes**2) * self.weight
        self.work = self.energy.size

    def local(self, random: np.random.Generator | None = None) -> np.ndarray:
        """Weighted z (time, network)."""
        z = _among_singles(self.energy, self.order(random), self.starts)
        # A time's n residuals have only n − 1 degrees of freedom, unlike n that were dealt to it.
        return z * np.sqrt(1 - 1 / np.maximum(self.sizes, 1))[:, None] if random is None else z

    def score(self, random: np.random.Generator | None = None) -> np.ndarray:
        return _pooled(self.local(random))


class Windows:
    """For three replicates and a control arm: whole sets, one for each time and arm, trade places.

    One restless set stands out wherever it lands, so three times in a row are scored together.
    """

    def __init__(self, arms: list[np.ndarray], networks: Networks, is_followed: bool) -> None:
        arms = [_less_subjects(arm) if is_followed else arm for arm in arms]
        sets = [each[present(each)] for each in arms[0]]
        sets += [own for each in arms[1] if len(own := each[present(each)]) >= WINDOW]
        which = np.repeat(np.arange(len(sets)), list(map(len, sets)))
        a, b = np.nonzero(np.tril(which[:, None] == which, -1))
        self.members, y = _eigengenes(_in_deviations(np.concatenate(sets)), networks, len(a))
        energy = _log_energy((y[a] - y[b]) ** 2) * _size_weight(self.members)
        by_set = (which[a] == np.arange(len(sets))[:, None]).astype(float)
        self.z = (quotient(by_set, by_set.sum(axis=1)[:, None]) @ energy).astype(np.float32)
        self.times, self.work = len(arms[0]), 8 * self.z.size

    def local(self) -> np.ndarray:
        """Weighted z (time, network)."""
        return self.z[: self.times]

    def score(self, random: np.random.Generator | None = None) -> np.ndarray:
        """A window's score goes to its most restless time, and in proportion to the others."""
        z = self.z if random is None else self.z[random.permutation(len(self.z))[: self.times]]
        windows = np.arange(self.times - WINDOW + 1)[:, None] + np.arange(WINDOW)
        own, together = _pooled(z)[windows], _pooled(z[windows].mean(axis=1))
        score = np.zeros(self.times)
        np.maximum.at(score, windows, quotient(own, own.max(axis=1)[:, None]) * together[:, None])
        return score


def _less_subjects(noise: np.ndarray) -> np.ndarray:
    """Without what lasts in each subject. A subject that is seen once is left as it is."""
    visits = np.sum(~np.isnan(noise), axis=0)
    rest = noise - np.where(visits > 1, means(noise.transpose(1, 0, 2)), 0)
    return (rest * np.sqrt(quotient(visits, visits - 1, 1))).astype(np.float32)


def _standardised(
    noise: np.ndarray, is_followed: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Residuals (replicate, gene) in units of each gene's SD, and the time and subject of each.

    Their order depends on their sizes, and not on how the replicates were numbered.
    """
    noise = _less_subjects(noise) if is_followed else noise
    there = present(noise)
    time, subject = there.nonzero()
    stretch = np.sqrt(quotient(there.sum(axis=1), there.sum(axis=1) - 1))
    rows = _in_deviations(noise[there] * stretch[time, None].astype(np.float32))
    size = np.sum(np.abs(rows), axis=1, dtype=float)
    subject = np.bincount(subject, size).argsort().argsort()[subject]
    order = np.lexsort((subject if is_followed else size, time))
    return rows[order], time[order], subject[order]


def _in_deviations(rows: np.ndarray) -> np.ndarray:
    """Residuals over their gene's root mean square, with gaps as 0."""
    check_cancelled()
    gaps = np.isnan(rows)
    rows = np.where(gaps, 0, rows)
    usual = np.sqrt(quotient(np.sum(rows**2, axis=0, dtype=float), (~gaps).sum(axis=0)))
    return rows * quotient(np.ones(1), usual).astype(np.float32)


def _eigengenes(
    rows: np.ndarray, networks: Networks, table_rows: int
) -> tuple[sparse.csr_array, np.ndarray]:
    """The members and eigengenes (replicate, network) of the networks that are worth testing.

    Of very many, those are the ones whose energy varies most. Neither that choice nor the
    eigengenes know the times, so no shuffle would change them.
    """
    members, by_gene = networks.members, np.ascontiguousarray(rows.T)
    per_block = _WORK_PER_BLOCK * members.shape[0] / (members.nnz * len(rows))
    blocks = spans(members.shape[0], max(int(per_block), 1))
    done = run_blocks(partial(_summarise, by_gene, networks), blocks, "Summarising networks")
    y, restlessness = map(np.concatenate, zip(*done, strict=True))
    most = np.clip(_TABLE_SIZE // table_rows, _FEWEST_NETWORKS, _MOST_NETWORKS)
    kept = np.argsort(-restlessness * _size_weight(members))[:most]
    return members[kept], np.ascontiguousarray(y[kept].T)


def _summarise(
    by_gene: np.ndarray, networks: Networks, block: slice
) -> tuple[np.ndarray, np.ndarray]:
    members = networks.members[block]
    y = _power_iteration(by_gene, networks.centres[block], members.indptr, members.indices)
    return y, _log_energy(y.T**2).std(axis=0)


def _size_weight(members: sparse.csr_array) -> np.ndarray:
    return np.diff(members.indptr).astype(np.float32) ** 0.25


def _log_energy(squares: np.ndarray) -> np.ndarray:
    """Centred log(square + median square), for (row, network)."""
    energy = np.empty(squares.shape, np.float32)
    for block in spans(squares.shape[1], max(int(_WORK_PER_BLOCK / 10) // len(squares), 1)):
        check_cancelled()
        own = np.ascontiguousarray(squares[:, block].T)
        floor = np.maximum(np.median(own, axis=1), _LEAST_FLOOR * own.mean(axis=1)) + 1e-30
        own = np.log1p(own / floor[:, None])
        energy[:, block] = own.T - own.mean(axis=1)
    return energy


@kernel
def _power_iteration(
    by_gene: np.ndarray, centres: np.ndarray, starts: np.ndarray, members: np.ndarray
) -> np.ndarray:
    """Each network's first principal component (network, replicate), starting from its centre."""
    found = np.zeros((len(centres), by_gene.shape[1]), np.float32)
    for network in range(len(centres)):
        y = by_gene[centres[network]].copy()
        for _ in range(_POWER_ROUNDS):
            total = np.zeros_like(y)
            for gene in members[starts[network] : starts[network + 1]]:
                values, loading = by_gene[gene], np.float32(0)
                for r in range(len(y)):
                    loading += values[r] * y[r]
                for r in range(len(y)):
                    total[r] += loading * values[r]
            y = total / np.float32(np.sqrt(np.mean(total * total)) + 1e-20)
        found[network] = y
    return found


@kernel
def _among_pairs(
    energy: np.ndarray, distance: np.ndarray, order: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By time, the mean ``energy`` without the replicate that helps most, and mean ``distance``."""
    networks = energy.shape[1]
    level = np.zeros((len(starts) - 1, networks), np.float32)
    spread = np.zeros_like(level)
    for t in range(len(level)):
        members, apart = order[starts[t] : starts[t + 1]], spread[t]
        n = len(members)
        if n < 3:
            continue
        own = np.zeros((n, networks), np.float32)  # each replicate's sum over its pairs
        share = np.float32(2 / (n * (n - 1)))
        for i in range(n):
            for j in range(i):
                a, b = max(members[i], members[j]), min(members[i], members[j])
                pair = a * (a - 1) // 2 + b
                _add(own[i], energy[pair], np.float32(1))
                _add(own[j], energy[pair], np.float32(1))
                _add(apart, distance[pair], share)
        total, most = own[0].copy(), own[0].copy()
        for i in range(1, n):
            for k in range(networks):
                total[k] += own[i, k]
                most[k] = max(most[k], own[i, k])
        share = np.float32(1 / ((n - 1) * (n - 2)))
        _add(level[t], total, share)
        _add(level[t], most, -share - share)
    return level, spread


@inlined
def _add(total: np.ndarray, values: np.ndarray, weight: np.float32) -> None:
    for k in range(len(total)):
        total[k] += weight * values[k]


@kernel
def _among_singles(table: np.ndarray, order: np.ndarray, starts: np.ndarray) -> np.ndarray:
    networks = table.shape[1]
    z = np.zeros((len(starts) - 1, networks), np.float32)
    for t in range(len(z)):
        total, most = np.zeros(networks, np.float32), np.zeros(networks, np.float32)
        for replicate in order[starts[t] : starts[t + 1]]:
            row = table[replicate]
            for k in range(networks):
                total[k] += row[k]
                most[k] = max(most[k], row[k])
        z[t] = (total - most) / np.sqrt(max(starts[t + 1] - starts[t] - 1, 1))
    return z


@kernel
def _pooled(z: np.ndarray) -> np.ndarray:
    score = np.empty(len(z))
    for t in range(len(z)):
        total = 0.0
        for k in range(z.shape[1]):
            rise = np.float64(max(z[t, k], np.float32(0)))
            total += (rise * rise) * (rise * rise)
        score[t] = (total / z.shape[1]) ** 0.25
    return score
