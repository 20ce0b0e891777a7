"""Measures such as counts, TPM and LFQ: the scale of each, and the choice among several."""

import re
from collections.abc import Collection

import numpy as np

from dynnetkit.core.design.scale import LARGEST_LOG
from dynnetkit.core.errors import InputError, some
from dynnetkit.io.tables.names import plain, words
from dynnetkit.io.tables.table import Contents, Table

_LOG = re.compile(r"log|vst|vsd|rld|voom|(?<![a-z])rma", re.IGNORECASE)
_COUNTS = words(r"(raw|est|expected|spectral)? (reads? )?counts?|(num)?reads")
_LINEAR = re.compile(r"[tc]pm|[fr]pkm|abundance|intensity|lfq|ibaq|quantity", re.IGNORECASE)
# What a table may give for each sample, as in "S1_FPKM" or "TPM.S1", with the best first.
_MEASURES = (
    r"(raw|est|expected)? (reads? )?counts?|(num)?reads",
    r"(log 2? )?norm(ali[sz]ed)?( (counts?|abundance|intensity|area))?|vst|rlog",
    r"(log 2? )?tpm",
    r"(log 2? )?([fr]pkm|cpm)",
    r"(avg )?signal|exp(r(ession)?)?|value|intensity|abundance|(peak )?area|raw|mean|avg",
    r"log 2? (fc|fold change|ratio)|ratio|fc|fold change|(peak )?height|cov(erage)?|z score",
    # These go with a measure, but are none.
    r"conf (lo|hi)|status|(abs )?call|flags?|sig|(detection |adj )?[pq] val(ue)?|detection|p adj"
    r"|fdr|(bead )?(st d? (dev|err)|sd|sem?)|(avg )?nbeads|(eff(ective)? )?length",
)
_ANY = "|".join(_MEASURES)
_AFTER = words(rf"(?P<sample>.+?) (?P<measure>{_ANY})[)\]]?")
_BEFORE = words(rf"(?P<measure>{_ANY})[\W_]+(?P<sample>.+?)[)\]]?")
_PLAIN = "values"  # the measure in columns that have only the sample's name


def scale_named(measure: str, values: np.ndarray) -> str | None:
    """The scale of a measure such as "TPM", unless its values belie the name.

    People take logs and keep the name, as Perseus does with "LFQ intensity".
    """
    known = values[np.isfinite(values)]
    is_small = known.max(initial=0) <= 2 * LARGEST_LOG
    if _LOG.search(measure):
        return "log" if is_small else None
    if known.min(initial=0) < 0 or (is_small and (known % 1).any()):
        return None
    if _COUNTS.fullmatch(measure):
        return "counts"
    return "linear" if _LINEAR.search(measure) else None


def chosen_measure(offered: Collection[str], measure: str | None, file: str) -> str:
    """The one of ``offered`` that the user's ``measure`` names, or else the first."""
    if measure is None:
        return next(iter(offered))
    for name in offered:
        if plain(name) == plain(str(measure)):
            return name
    raise InputError(f"{file} has no {measure!r}. Choose measure= from: {some(offered, 12)}.")


def one_measure(table: Table, measure: str | None) -> Contents | None:
    """One measure of a table that has several for each sample; None if it is not such a table."""
    found = max((_by_measure(table, pattern) for pattern in (_AFTER, _BEFORE)), key=len)
    if len(found) < 2 or _rank(next(iter(found))) == len(_MEASURES) - 1:
        return None
    is_guess, measure = measure is None, chosen_measure(found, measure, table.name)
    of_samples = {column for columns in found.values() for column in columns.values()}
    notes = [column for column in range(len(table.columns)) if column not in of_samples]
    contents = narrowed(table, notes, found[measure])
    contents.measures = [measure, *(other for other in found if other != measure)]
    contents.scale = scale_named(measure, contents.table.numbers[:, len(notes) :])
    contents.key = None
    contents.steps.append(f"Read the {measure} of each sample.")
    if is_guess:
        contents.cautions.append(
            f"{table.name} has several measures for each sample: {some(found, 8)}. "
            f"The one that was read is {measure}; choose another with measure=."
        )
    return contents


def narrowed(table: Table, notes: list[int], samples: dict[str, int]) -> Contents:
    """Only the columns ``notes``, of which the first has the ids, and ``samples``, so named."""
    titles = [table.columns[column] for column in notes]
    if not notes:
        raise InputError(f"{table.name} has no column of ids.")
    table = table.select([*notes, *samples.values()], [*titles, *samples])
    return Contents(table, "rows", [*range(len(notes))])


def _by_measure(table: Table, pattern: re.Pattern[str]) -> dict[str, dict[str, int]]:
    """The measures that the same samples all have, best first, with each sample's column."""
    found: dict[str, dict[str, int]] = {}
    spelt: dict[str, str] = {}  # letter case may differ between columns
    for column, name in enumerate(table.columns):
        if match := pattern.fullmatch(name):
            parts = match["measure"], match["sample"]
            measure, sample = (spelt.setdefault(part.casefold(), part) for part in parts)
            if sample in found.setdefault(measure, {}):
                sample = match["sample"]
            found[measure][sample] = column
    samples = max(found.values(), key=len, default={}).keys()
    if len(samples) < 2:
        return {}
    if samples <= set(table.columns):
        found[_PLAIN] = {sample: table.columns.index(sample) for sample in samples}
    found = {
        name: found[name] for name in sorted(found, key=_rank) if found[name].keys() == samples
    }
    # The means and SDs of two groups, beside the samples themselves, are not measures of samples.
    used = {column for columns in found.values() for column in columns.values()}
    others = [name for c, name in enumerate(table.columns) if c not in used | table.written.keys()]
    return {} if sum(any(s in name for s in samples) for name in others) > len(samples) else found


def _rank(measure: str) -> int:
    ranks = (rank for rank, kind in enumerate(_MEASURES) if words(kind).fullmatch(measure))
    return next(ranks, -1)
