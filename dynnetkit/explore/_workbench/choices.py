"""All that a visitor can say about their data: files, how to read them, design and cleaning."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import param

from dynnetkit.core.errors import InputError, check_choice
from dynnetkit.datasets._annotation import TAXA

OWN_FILES = "Your files"
GUESS, NONE = None, ""
SLOTS = ("table", "sheet", "chip", "network", "gene_sets", "p_values", "other", "transcripts")
FILES = (*SLOTS, "saved")
# The options of read_expression, by the name of their choice.
READING = {
    "genes": "genes",
    "measure": "measure",
    "ids": "ids",
    "transcripts": "transcripts",
    "annotations": "annotations",
    "describing": "design",
    "missing": "missing",
    "decimal": "decimal",
    "part": "name",
    "number_samples": "number_samples",
}
TRANSFORMS = {
    "None": NONE,
    "Logarithm": "log",
    "Quantile": "quantile",
    "Z-score": "z_score",
    "Fuzzy rank": "fuzzy_rank",
}


@dataclass(frozen=True, repr=False)
class Upload:
    """Files that came together. It opens as the first, but is written as the name that it had."""

    folder: Path
    names: tuple[str, ...]

    @property
    def path(self) -> Path:
        return self.folder / self.names[0]

    @property
    def parts(self) -> list["Upload"]:
        return [Upload(self.folder, (name,)) for name in self.names]

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return repr(self.names[0])

    def __str__(self) -> str:
        return self.names[0] + (f" and {len(self.names) - 1} more" if self.names[1:] else "")


def file_name(given: str) -> str:
    """A name that cannot choose a place. Its end is kept, for that tells the format.

    >>> [file_name(name) for name in ("../../a.csv", "C:\\\\b.csv", "..")]
    ['a.csv', 'b.csv', 'upload']
    """
    last_part = re.split(r"[/\\]", given)[-1].encode(errors="ignore")[-200:].decode(errors="ignore")
    return re.sub(r"[\x00-\x1f:]", "", last_part).lstrip(".") or "upload"


def _file(label: str, doc: str) -> Any:
    return param.ClassSelector(class_=Upload, label=label, doc=doc)


def _name(doc: str, default: str | None = GUESS, **options: Any) -> Any:
    return param.String(default, doc=doc, **options)


def _menu(label: str, doc: str, objects: dict[str, Any]) -> Any:
    return param.Selector(objects=objects, label=label, doc=doc)


class Choices(param.Parameterized):
    """Only an upload can fill a file's slot. Lists that are typed have commas between them."""

    dataset = _name("Choosing an example deletes nothing.", NONE, label="Data set")
    table = _file("Expression table", "Text, Excel, GCT, GEO, R, .h5ad or 10x files.")
    sheet = _file("Sample sheet or CLS", "One row per sample: traits, times, groups.")
    chip = _file("Chip or id table", "Gives probes or Ensembl ids their symbols.")
    network = _file("Network", "SIF, GraphML, XGMML or an edge list.")
    gene_sets = _file("Gene sets", "A GMT file, for enrichment.")
    p_values = _file("Table of p-values", "From DESeq2, edgeR or limma, for subnetworks.")
    other = _file("Second table", "Other samples, to see which modules hold.")
    transcripts = _file("Genes of transcripts", "A table or GTF, to sum transcripts.")
    saved = _file("Open a saved result", "A .nc file from an explorer or a notebook.")

    organism = _menu(
        "Organism",
        "What you choose below is downloaded once.",
        {{"ecoli": "E. coli"}.get(name, name.capitalize()): name for name in TAXA},
    )
    add_symbols = param.Boolean(label="Look up symbols", doc="For Ensembl or Entrez ids.")
    public_network = _menu(
        "Public network",
        "An uploaded network takes its place.",
        {"None": NONE, "STRING, physical links": "physical", "STRING, all links": "all"},
    )
    public_sets = _menu(
        "Public gene sets",
        "Uploaded sets take their place.",
        {"None": NONE, "Hallmarks": "hallmarks", "GO processes": "go", "Reactome": "reactome"},
    )
    public_targets = param.Boolean(label="Known regulators", doc="CollecTRI, for human and mouse.")

    holds = _menu(
        "The file holds",
        "Single cells are pooled before they are analysed.",
        {"As guessed": GUESS, "Samples": "samples", "Single cells": "cells"},
    )
    genes = _menu(
        "Genes are the",
        "Change this if the preview is transposed.",
        {"As guessed": GUESS, "Rows": "rows", "Columns": "columns"},
    )
    annotations = param.ClassSelector(
        class_=tuple,
        label="Annotation columns",
        doc="Numbers that are not samples, such as length.",
    )
    measure = _name("Such as TPM or iBAQ, an assay, or STAR's strand.", NONE)
    ids = _name("The column that names the rows.", NONE, label="Column of ids")
    describing = _name("Such as hour, if samples are rows.", NONE, label="Columns about samples")
    missing = _name("Such as -999, with commas between.", NONE, label="Marks for missing values")
    decimal = _menu(
        "Decimal mark",
        "The other may group thousands.",
        {"As in the file": GUESS, "Point": ".", "Comma": ","},
    )
    part = _name("Which one of a workbook, zip, R or .h5ad file.", NONE, label="Sheet or layer")
    number_samples = param.Boolean(label="Number repeated ids", doc="As id_1, id_2 and so on.")

    cell_types = _name("The column that names each cell's type.", label="Cell types are in")
    cell_type = _name("Modules within one type are not just its markers.", NONE)
    aggregate = _menu(
        "Pool cells into",
        "Metacells for modules, pseudobulk for groups, a time course for tipping points.",
        {"Metacells": "metacells", "Pseudobulk": "pseudobulk", "A time course": "timecourse"},
    )
    bins = param.Integer(0, bounds=(0, 100), label="Pseudotime bins", doc="0 decides by itself.")

    scale = _menu(
        "The values are",
        "Linear values are TPM, FPKM or intensities. Logs are used as given.",
        {"As guessed": GUESS, "Read counts": "counts", "Linear": "linear", "Logs": "log"},
    )
    subject = _name("The patient, donor or animal, if it repeats.", label="Subject or donor")
    group = _name("The groups, or arms, that the study compares.")
    control = _name("The group to compare the others with.")
    batch = _name("Tests and modules allow for it.")
    time = _name("What orders the samples of a time course.")
    stages = _name("If times are names: all, with commas between.", NONE, label="Order of stages")

    left_out = param.ClassSelector(
        class_=tuple, default=(), label="Leave out", doc="Type a name, or click one in a figure."
    )
    transform = _menu("Transform", "Raw counts become log-CPM first.", TRANSFORMS)
    floor = param.Number(0, bounds=(0, None), doc="Lower values are raised to it; 0 for none.")
    min_count = param.Integer(
        10, bounds=(0, None), label="Fewest reads", doc="Genes that seldom reach this are dropped."
    )
    symbols = param.Boolean(label="One row per symbol", doc="Averages probes, drops the unnamed.")
    replicates = _name("Samples that share this are averaged.", NONE, label="Technical replicates")
    remove_batch = param.Boolean(label="Remove the batch", doc="From the values and figures too.")
    keep = _name("Its effect survives batch removal.", NONE, label="Protected trait")
    most_variable = param.Integer(
        0, bounds=(0, None), label="Most variable genes", doc="How many to keep; 0 keeps all."
    )


DEFAULTS = {name: Choices.param[name].default for name in Choices.param if name != "name"}


def is_private(choices: Mapping[str, Any]) -> bool:
    """Whether the data are, or are to be, the visitor's own."""
    has_files = any(isinstance(choice, Upload) for choice in choices.values())
    return has_files or choices.get("dataset") == OWN_FILES


def checked(choices: Mapping[str, Any]) -> dict[str, Any]:
    """``choices`` with the defaults of the rest, or an error if a link has made them up."""
    for name in choices:
        check_choice("data setting", name, DEFAULTS)
    try:
        Choices(**choices)
    except (ValueError, TypeError) as error:
        raise InputError(str(error)) from error
    return DEFAULTS | dict(choices)


def listed(text: str) -> list[str] | None:
    """What was typed with commas between, if anything."""
    return [word.strip() for word in text.split(",") if word.strip()] or None
