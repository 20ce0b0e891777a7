"""Check COSSY's input, and tie the subnetworks' genes to rows of the data."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from dynnetkit.core.errors import InputError, check_choice, check_number, count, some
from dynnetkit.core.matching import match_genes
from dynnetkit.core.memory import require_memory
from dynnetkit.core.stats.normalization import fuzzy_ranks, quantile_reference, to_quantiles
from dynnetkit.core.stats.scaling import mean_and_sd, scaled
from dynnetkit.subnetworks._classes import Classes
from dynnetkit.subnetworks._cossy.ranking import Ranker
from dynnetkit.subnetworks._cossy.representatives import REPRESENTATIVES, TESTS

METHODS = {"icossy": ("fuzzy", "welch", True), "cossy": ("quantile", "iqr", False)}
NORMALIZATIONS = ("fuzzy", "quantile", "none")


@dataclass(frozen=True)
class Recipe:
    """How COSSY normalises the data, scores the probes and selects subnetworks."""

    method: str
    normalization: str
    test: str
    consistency: bool

    @classmethod
    def of(
        cls, method: str, normalization: str | None, test: str | None, consistency: bool | None
    ) -> "Recipe":
        """Options that are None are the method's own."""
        check_choice("method", method, METHODS)
        check_choice("normalization", normalization, (*NORMALIZATIONS, None))
        check_choice("test", test, (*TESTS, None))
        check_choice("consistency", consistency, (True, False, None))
        usual = METHODS[method]
        steady = usual[2] if consistency is None else bool(consistency)
        return cls(method, normalization or usual[0], test or usual[1], steady)


def top_options(top: int | Iterable[int]) -> list[int]:
    """The numbers of subnetworks to choose from."""
    options: list = list(top) if isinstance(top, Iterable) and not isinstance(top, str) else [top]
    for option in options or [top]:
        check_number("top", option, 1, whole=True)
    return sorted({int(option) for option in options})


@dataclass(frozen=True)
class MatchedSubnetworks:
    """The subnetworks that have enough measured probes to be scored.

    Subnetwork i has the probes ``rows[probes[starts[i]:starts[i + 1]]]`` of the data.
    """

    classes: Classes
    sets: dict[str, list[str]]
    rows: np.ndarray
    starts: np.ndarray
    probes: np.ndarray
    genes: np.ndarray  # for each of ``rows``, a number that the probes of one gene share
    cautions: list[str]

    def ranker(self, recipe: Recipe) -> Ranker:
        return Ranker(self.starts, self.probes, recipe.test, merge=recipe.method == "cossy")

    def fold_cautions(self, folds: int) -> list[str]:
        sizes = zip(self.classes.names, np.bincount(self.classes.labels), strict=True)
        small = [f"{name} ({size})" for name, size in sizes if size < folds]
        if not small:
            return []
        return [
            f"Some classes have fewer samples than the {folds} folds, so frequencies and "
            f"accuracies are rough: {some(small)}."
        ]


def prepare(classes: Classes, sets: dict[str, list[str]]) -> MatchedSubnetworks:
    """Keep the subnetworks that have five probes; of those with the same genes, the first."""
    expr = classes.expr
    require_memory(
        16 * expr.sizes["sample"] ** 2, "Clustering this many samples", "Pool or subsample them."
    )
    found, cautions = match_genes(expr, (g for s in sets.values() for g in s), "the network")
    missing = np.isnan(expr.values)
    is_usable = (missing.mean(axis=1) <= 0.5).tolist()
    kept, lists, seen = {}, [], set()
    for name, genes in sets.items():
        probes = dict.fromkeys(p for gene in genes for p in found.get(gene, ()) if is_usable[p])
        if len(probes) >= REPRESENTATIVES and (key := frozenset(genes)) not in seen:
            seen.add(key)
            kept[name] = genes
            lists.append(list(probes))
    if not kept:
        raise InputError(
            f"None of the {count(len(sets), 'subnetwork')} has the {REPRESENTATIVES} measured "
            f"probes that are needed; {count(len(found), 'gene')} of the network match the data."
        )
    if missing.any():
        cautions.append(
            f"{count(int(missing.sum()), 'missing value')} took the mean of their gene; "
            f"{count(is_usable.count(False), 'gene')} missing in most samples took no part."
        )
    rows, places = np.unique(np.concatenate(lists), return_inverse=True)
    starts = np.cumsum([0, *map(len, lists)])
    # Numbered by name, so that the order of the data's rows does not change a permutation.
    gene_of = {row: name for name in sorted(found, key=str) for row in found[name]}
    numbers = np.unique([str(gene_of[row]) for row in rows.tolist()], return_inverse=True)[1]
    cautions = classes.cautions + cautions
    return MatchedSubnetworks(classes, kept, rows, starts, places, numbers, cautions)


@dataclass(frozen=True)
class Scaler:
    """What was learnt from the training samples. Only "quantile" has a ``reference``."""

    normalization: str
    reference: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def learn(cls, values: np.ndarray, normalization: str) -> tuple["Scaler", np.ndarray]:
        """The scaler, and ``values`` as it scales them."""
        reference = quantile_reference(values) if normalization == "quantile" else np.empty(0)
        within = _within_samples(values, normalization, reference)
        scaler = cls(normalization, reference, *mean_and_sd(within))
        return scaler, scaler._across_samples(within)

    def scale(self, values: np.ndarray) -> np.ndarray:
        """Normalised values. A missing one gets its gene's mean, which favours no class."""
        return self._across_samples(_within_samples(values, self.normalization, self.reference))

    def _across_samples(self, values: np.ndarray) -> np.ndarray:
        values = np.where(np.isnan(values), self.mean[:, None], values)
        if self.normalization == "quantile":
            values = scaled(values, self.mean, self.deviation)
        return np.where(np.isnan(self.mean)[:, None], 0, values)


def _within_samples(values: np.ndarray, normalization: str, reference: np.ndarray) -> np.ndarray:
    if normalization == "quantile":
        return to_quantiles(values, reference)
    return fuzzy_ranks(values) if normalization == "fuzzy" else values
