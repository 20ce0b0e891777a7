"""From the choices on the data page to a study: read, clean, and lay out the design."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import param

import dynnetkit as dnk
from dynnetkit.core.data import is_raw_counts
from dynnetkit.core.errors import InputError
from dynnetkit.core.traits import trait_names
from dynnetkit.explore._engine.stages import Stage
from dynnetkit.explore._tipping.explorer import starting_settings
from dynnetkit.explore._workbench.study import Study
from dynnetkit.explore._workbench.uploads import Upload

OWN_FILES = "Your files"
GUESS, NONE = None, ""
MOST_SAMPLES = 5000
TRANSFORMS = {
    "None": NONE,
    "Logarithm": "log",
    "Quantile": "quantile",
    "Z-score": "z_score",
    "Fuzzy rank": "fuzzy_rank",
}
_USUAL_NAMES = {
    "subject": r"(subject|animal|mouse|rat|patient|donor|individual)([ _.]?id)?",
    "group": r"group|arm|condition|treatment",
}


def _file(label: str, doc: str) -> Any:
    return param.ClassSelector(class_=Upload, label=label, doc=doc)


def _name(doc: str, default: str | None = GUESS, **options: Any) -> Any:
    return param.String(default, doc=doc, **options)


class Choices(param.Parameterized):
    """All that can be said about the data. Only an upload can fill a file's slot."""

    dataset = _name("Or upload your own files below.", NONE, label="Data set")
    table = _file("Expression table", "CSV, TSV, Excel, GCT, GEO, R or .h5ad.")
    sheet = _file("Sample sheet or CLS", "One row per sample: traits, times, groups.")
    chip = _file("Chip or id table", "Gives probes or Ensembl ids their symbols.")
    network = _file("Network", "SIF, GraphML, XGMML or an edge list.")
    gene_sets = _file("Gene sets", "A GMT file, for enrichment.")
    other = _file("Second table", "Other samples, to see which modules hold.")

    genes = param.Selector(
        objects={"Guess": GUESS, "Rows": "rows", "Columns": "columns"},
        label="Genes are the",
        doc="Change this if the preview is transposed.",
    )
    annotations = param.ClassSelector(
        class_=tuple,
        label="Annotation columns",
        doc="Numbers that are not samples, such as length.",
    )
    time = _name("What orders the samples of a time course.")
    subject = _name("If each was measured repeatedly.")
    group = _name("The arms of a time course.")
    control = _name("The arm to compare the others with.")

    transform = param.Selector(objects=TRANSFORMS, doc="Raw counts become log-CPM first.")
    symbols = param.Boolean(label="One row per symbol", doc="Averages probes, drops the unnamed.")
    replicates = _name("Samples that share this are averaged.", NONE, label="Technical replicates")
    batch = _name("Its effect is removed from every gene.", NONE)
    keep = _name("Its effect survives batch removal.", NONE, label="Protected trait")
    drop_outliers = param.Boolean(doc="Those flagged under Sample quality.")
    most_variable = param.Integer(
        0, bounds=(0, None), label="Most variable genes", doc="How many to keep; 0 keeps all."
    )


class Preparation:
    """The stages. ``load_example`` gives the study with a name."""

    def __init__(self, load_example: Callable[[str], Study]) -> None:
        self._load_example = load_example
        self.read = Stage(
            "read", self._read, "dataset", "table", "sheet", "chip", "genes", "annotations"
        )
        steps = ("transform", "symbols", "replicates", "batch", "keep", "drop_outliers")
        self.cleaned = Stage("cleaned", _cleaned, self.read, *steps, "most_variable")
        self.designed = Stage(
            "designed", _designed, self.cleaned, "time", "subject", "group", "control"
        )
        extras = Stage("extras", _extras, "network", "gene_sets", "other")
        self.study = Stage("study", _joined, self.designed, extras)
        self.quality = Stage(
            "quality",
            lambda study: dnk.preprocess.sample_quality(study.data["expr"]),
            self.designed,
        )

    def _read(
        self,
        dataset: str,
        table: Upload | None,
        sheet: Upload | None,
        chip: Upload | None,
        genes: str | None,
        annotations: tuple[str, ...] | None,
    ) -> Study:
        if table is None:
            if dataset == OWN_FILES or sheet or chip:
                raise InputError("Upload an expression table, or choose a data set.")
            return self._load_example(dataset)
        options = {"samples": sheet, "chip": chip, "genes": genes, "annotations": annotations}
        study = Study().call("expr", "read_expression", table, **options)
        if (samples := study.data["expr"].sizes["sample"]) > MOST_SAMPLES:
            raise InputError(
                f"{table.path.name} has {samples:,} samples, and the limit is {MOST_SAMPLES:,}. "
                "If they are really genes, change what “Genes are the” says."
            )
        return study


def measured(study: Study) -> str:
    """Which of ``expr`` and ``course`` came first. The other is made from it."""
    return next(name for name in study.data if name in ("expr", "course"))


def _cleaned(
    study: Study,
    transform: str,
    symbols: bool,
    replicates: str,
    batch: str,
    keep: str,
    drop_outliers: bool,
    most_variable: int,
) -> Study:
    name = measured(study)

    def after(step: str, **options: Any) -> Study:
        return study.apply(name, f"preprocess.{step}", name, **options)

    if symbols:
        study = after("to_symbols")
    if replicates:
        study = after("average_replicates", by=replicates)
    if is_raw_counts(study.data[name]):
        study = after("log_cpm")
    if transform:
        study = after(transform)
    if batch:
        study = after("remove_batch", by=batch, keep=keep or None)
    if drop_outliers:
        quality = dnk.preprocess.sample_quality(study.data[name])
        if outliers := quality["sample"].values[quality["outlier"].values].tolist():
            study = after("drop_samples", ids=outliers)
    if 0 < most_variable < study.data[name].sizes["gene"]:
        study = after("filter_genes", most_variable=most_variable)
    return study


def _designed(
    study: Study,
    time: str | None,
    subject: str | None,
    group: str | None,
    control: str | None,
) -> Study:
    if measured(study) == "course":
        study = study.apply("expr", "as_expression", "course")
    elif time != NONE:
        traits = trait_names(study.data["expr"])
        roles = {
            "subject": _chosen(subject, traits, "subject"),
            "group": _chosen(group, traits, "group"),
        }
        try:
            study = study.apply("course", "as_timecourse", "expr", time=time, **roles)
        except InputError:
            if time is not GUESS:  # otherwise the data are simply not a time course
                raise

    if not arms(study) or (control is GUESS and "control" in study.data):
        return study
    return study.given("control", starting_settings(study.data["course"], control, {})["control"])


def arms(study: Study) -> list[str]:
    """The groups of the study's time course, if it has several."""
    course = study.data.get("course")
    if course is None or "group" not in course.coords:
        return []
    groups = list(dict.fromkeys(course["group"].values.tolist()))
    return groups if len(groups) > 1 else []


def _chosen(choice: str | None, names: Iterable[str], role: str) -> str | None:
    if choice is not GUESS:
        return choice or None
    return next((name for name in names if re.fullmatch(_USUAL_NAMES[role], name, re.I)), None)


def _extras(network: Upload | None, gene_sets: Upload | None, other: Upload | None) -> Study:
    study = Study().call("other", "read_expression", other) if other else Study()
    if other and is_raw_counts(study.data["other"]):
        study = study.apply("other", "preprocess.log_cpm", "other")
    study = study.call("network", "read_network", network) if network else study
    return study.call("gene_sets", "read_gene_sets", gene_sets) if gene_sets else study


def _joined(study: Study, extras: Study) -> Study:
    return Study({**study.data, **extras.data}, study.code + extras.code)
