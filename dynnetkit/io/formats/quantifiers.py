"""The file that salmon, kallisto, RSEM, STAR, StringTie or Cufflinks writes for one sample."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dynnetkit.core.errors import InputError
from dynnetkit.io.measures import chosen_measure, narrowed, scale_named
from dynnetkit.io.tables.names import plain
from dynnetkit.io.tables.table import Contents, Table


@dataclass(frozen=True)
class _Tool:
    """``ids`` and ``counts`` are titles of columns, as are the ``normalized`` measures."""

    ids: str
    counts: tuple[str, ...]
    normalized: tuple[str, ...]
    symbol: str = ""

    @property
    def required(self) -> tuple[str, ...]:
        return self.ids, *self.counts, *self.normalized


_TOOLS = {
    "salmon": _Tool("Name", ("NumReads",), ("TPM",)),
    "kallisto": _Tool("target_id", ("est_counts",), ("tpm",)),
    "RSEM's isoforms": _Tool("transcript_id", ("expected_count",), ("TPM", "FPKM")),
    "RSEM": _Tool("gene_id", ("expected_count",), ("TPM", "FPKM")),
    "the GDC": _Tool(
        "gene_id",
        ("unstranded", "stranded_first", "stranded_second"),
        ("tpm_unstranded", "fpkm_unstranded"),
        "gene_name",
    ),
    "StringTie": _Tool("Gene ID", (), ("TPM", "FPKM", "Coverage"), "Gene Name"),
    "Cufflinks": _Tool("tracking_id", (), ("FPKM",), "gene_short_name"),
}
_STRANDS = ("unstranded", "forward", "reverse")
# How those files' names end; in a folder, the first kind that a tool wrote is taken.
ENDINGS = {
    "salmon": ("quant.sf", "quant.genes.sf"),
    "kallisto": ("abundance.tsv",),
    "RSEM": ("genes.results", "isoforms.results"),
    "STAR": ("ReadsPerGene.out.tab",),
}
_ENDING = re.compile(
    rf"[._-]*({'|'.join(re.escape(e) for each in ENDINGS.values() for e in each)}|\.[^.]*)$"
)


def sample_name(path: Path) -> str:
    """The sample that a file is for: its name without the tool's ending, or else its folder's."""
    name = _ENDING.sub("", re.sub(r"\.(gz|bz2|xz|zip)$", "", path.name), 1)
    return name or path.absolute().parent.name


def is_star(table: Table) -> bool:
    """Whether this is STAR's ReadsPerGene.out.tab, which has no header."""
    return table.columns == [""] * 4 and table.cells(0)[0] == "N_unmapped"


def quantified(table: Table, sample: str, measure: str | None) -> Contents | None:
    """The counts, or another ``measure``, as a table of one sample; None if no tool's layout."""
    if is_star(table):
        table = replace(table, columns=["gene_id", *_STRANDS])
        name, tool = "STAR", _Tool("gene_id", _STRANDS, ())
        measure = measure or _strand(table)
    else:
        titles = set(map(plain, table.columns))
        known = (n for n, t in _TOOLS.items() if {*map(plain, t.required)} <= titles)
        # A long table may have the same columns, and one that names the sample.
        if (name := next(known, "")) == "" or any("sample" in t for t in titles):
            return None
        tool = _TOOLS[name]
    offered = (*tool.counts, *tool.normalized)
    is_counts = measure == "counts" and bool(tool.counts)
    measure = chosen_measure(offered, None if is_counts else measure, table.name)
    places = {plain(title): column for column, title in enumerate(table.columns) if title}
    notes = [places[key] for key in map(plain, (tool.ids, tool.symbol)) if key and key in places]
    contents = narrowed(table, notes, {sample: places[plain(measure)]})
    contents.scale = "counts" if measure in tool.counts else "linear"
    contents.measures = [measure, *(other for other in offered if other != measure)]
    contents.steps.append(f"Read the column {measure} from {name}.")
    return contents


def merged_by_nf_core(table: Table) -> Contents | None:
    """A table such as salmon.merged.gene_counts.tsv, whose counts need not be whole numbers."""
    if not (kind := re.search(r"\.merged\.(?:gene|transcript)_(counts|tpm)", table.name)):
        return None
    numbers = [c for c in range(1, len(table.columns)) if not table.is_text(c).any()]
    return Contents(table, scale=scale_named(kind[1], table.numbers[:, numbers]))


def _strand(table: Table) -> str:
    """A stranded library has nearly all of its reads on one strand, and any other about half."""
    is_gene = [not name.startswith("N_") for name in table.cells(0)]
    forward, reverse = np.nansum(table.numbers[is_gene, 2:], axis=0)
    share = forward / max(forward + reverse, 1)
    if 0.4 <= share <= 0.6 or not forward + reverse:
        return "unstranded"
    if max(share, 1 - share) >= 0.8:
        return "forward" if share > 0.5 else "reverse"
    raise InputError(
        f"{table.name} has {share:.0%} of its reads on the forward strand, which does not show "
        'how the library was made. Pass measure="unstranded", "forward" or "reverse".'
    )
