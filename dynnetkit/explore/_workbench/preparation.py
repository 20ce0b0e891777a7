"""From the choices on the data page to a study: read, clean, and lay out the design."""

from collections.abc import Callable
from typing import Any

import param

import dynnetkit as dnk
from dynnetkit.core.design.facts import scale_of
from dynnetkit.core.errors import InputError
from dynnetkit.explore._engine.stages import Stage
from dynnetkit.explore._tipping.explorer import starting_settings
from dynnetkit.explore._workbench.study import Study
from dynnetkit.explore._workbench.uploads import Upload
from dynnetkit.tipping._arms import groups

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
    scale = param.Selector(
        objects={"Guess": GUESS, "Read counts": "counts", "Linear": "linear", "Logs": "log"},
        label="The values are",
        doc="Linear values are TPM, FPKM or intensities. Logs are used as given.",
    )
    time = _name("What orders the samples of a time course.")
    subject = _name("If each was measured repeatedly.")
    group = _name("The groups, or arms, that the study compares.")
    control = _name("The group to compare the others with.")

    transform = param.Selector(objects=TRANSFORMS, doc="Raw counts become log-CPM first.")
    symbols = param.Boolean(label="One row per symbol", doc="Averages probes, drops the unnamed.")
    replicates = _name("Samples that share this are averaged.", NONE, label="Technical replicates")
    batch = _name("Tests and modules allow for it.")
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
        self.scaled = Stage("scaled", _scaled, self.read, "scale")
        steps = ("transform", "symbols", "replicates", "batch", "keep", "drop_outliers")
        self.cleaned = Stage("cleaned", _cleaned, self.scaled, *steps, "most_variable")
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


def _scaled(study: Study, scale: str | None) -> Study:
    name = measured(study)
    return study if scale is GUESS else study.apply(name, "set_design", name, scale=scale)


def _cleaned(
    study: Study,
    transform: str,
    symbols: bool,
    replicates: str,
    batch: str | None,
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
    if scale_of(study.data[name]) == "counts":
        study = after("log_cpm")
    if transform:
        study = after(transform)
    if batch:
        study = after("remove_batch", by=batch, keep=keep or None)
    elif batch == NONE:
        study = study.apply(name, "set_design", name, batch=False)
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
    name, choices = measured(study), {"subject": subject, "group": group, "control": control}
    stated = {role: choice or False for role, choice in choices.items() if choice is not GUESS}
    if stated:
        study = study.apply(name, "set_design", name, **stated)
    if name == "course":
        study = study.apply("expr", "as_expression", "course")
    elif time != NONE:
        try:
            study = study.apply("course", "as_timecourse", "expr", time=time)
        except InputError:
            if time is not GUESS:  # otherwise the data are simply not a time course
                raise
    if not arms(study):
        return study
    return study.given("control", starting_settings(study.data["course"], None, {})["control"])


def arms(study: Study) -> list[str]:
    """The groups of the study's time course, if it has several."""
    names = groups(study.data["course"]) if "course" in study.data else []
    return names if len(names) > 1 else []


def _extras(network: Upload | None, gene_sets: Upload | None, other: Upload | None) -> Study:
    study = Study().call("other", "read_expression", other) if other else Study()
    study = study.call("network", "read_network", network) if network else study
    return study.call("gene_sets", "read_gene_sets", gene_sets) if gene_sets else study


def _joined(study: Study, extras: Study) -> Study:
    return Study({**study.data, **extras.data}, study.code + extras.code)
