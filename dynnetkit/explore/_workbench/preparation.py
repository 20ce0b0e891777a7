"""From the choices on the data page to a study: read, state the design, clean, and lay out."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import xarray as xr

import dynnetkit as dnk
from dynnetkit.core.data import flattened, label
from dynnetkit.core.design.facts import scale_of
from dynnetkit.core.errors import InputError
from dynnetkit.core.normalize import fewest_reads
from dynnetkit.datasets._annotation import TAXA
from dynnetkit.explore._engine.stages import Stage
from dynnetkit.explore._workbench import single_cells
from dynnetkit.explore._workbench.advice import in_page_words
from dynnetkit.explore._workbench.choices import DEFAULTS, GUESS, NONE, OWN_FILES, READING, listed
from dynnetkit.explore._workbench.study import Study
from dynnetkit.subnetworks._active.p_values import as_result

MOST_SAMPLES = 5000
_PUBLIC = ("public_network", "public_sets", "public_targets")
_READERS = {"other": "read_expression", "network": "read_network", "gene_sets": "read_gene_sets"}
Chosen = SimpleNamespace  # the choices that a step depends on


class Preparation:
    """The stages. ``load_example`` gives the study with a name."""

    def __init__(self, load_example: Callable[[str], Study]) -> None:
        self._load_example = load_example
        files = ("dataset", "table", "sheet", "chip", "holds")
        self.read = _step("read", self._read, [], *files, *READING)
        self.pooled = _step("pooled", single_cells.pooled, [self.read], *single_cells.CHOICES)
        self.grouped = _step(
            "grouped", _stated, [self.pooled], "scale", "subject", "group", "batch"
        )
        self.stated = _step("stated", _stated, [self.grouped], "control")
        named = _step("named", _named, [self.stated], "organism", "add_symbols")
        self.merged = _step("merged", _merged, [named], "left_out", "symbols", "replicates")
        steps = ("min_count", "transform", "floor", "remove_batch", "keep", "most_variable")
        self.cleaned = _step("cleaned", _cleaned, [self.merged], *steps)
        self.designed = _step("designed", _laid_out, [self.cleaned], "time", "stages")
        public = _step("public", _public, [], "organism", *_PUBLIC)
        self.extras = _step("extras", _extras, [public], *_READERS, "p_values")
        self.study = Stage("study", _joined, self.designed, self.extras)
        self.checked = _step("checked", _with_quality, [self.designed])
        self.quality = Stage("quality", lambda study: study.data["result"], self.checked)

    def _read(self, chosen: Chosen) -> Study:
        if (table := chosen.table) is None:
            if chosen.dataset == OWN_FILES:
                raise InputError(
                    "Upload an expression table, or choose an example. With only p-values and a "
                    "network, go straight to Subnetworks."
                )
            return self._load_example(chosen.dataset)
        if chosen.holds == "cells" or (chosen.holds is GUESS and single_cells.are_in(table)):
            return single_cells.read(table, chosen.sheet)
        options = {option: getattr(chosen, name) or None for name, option in READING.items()}
        options |= {"design": listed(chosen.describing), "missing": listed(chosen.missing)}
        options |= {"annotations": chosen.annotations, "samples": chosen.sheet, "chip": chosen.chip}
        files = table.parts if table.names[1:] else table
        study = Study().call("expr", "read_expression", files, **options)
        if (samples := study.data["expr"].sizes["sample"]) > MOST_SAMPLES:
            raise InputError(
                f"{table} has {samples:,} samples, and the limit is {MOST_SAMPLES:,}. If they are "
                "really genes or single cells, change “Genes are the” or “The file holds”."
            )
        return study


def _step(name: str, function: Callable[..., Study], earlier: list[Stage], *choices: str) -> Stage:
    """The stage ``function(*earlier, chosen)``, whose errors advise controls and not Python."""

    def run(*values: Any) -> Study:
        chosen = Chosen(**dict(zip(choices, values[len(earlier) :], strict=True)))
        try:
            return function(*values[: len(earlier)], chosen)
        except InputError as error:
            raise InputError(in_page_words(str(error))) from error

    return Stage(name, run, *earlier, *choices)


def measured(study: Study) -> str:
    """Which of ``expr`` and ``course`` came first. The other is made from it."""
    return next(name for name in study.data if name in ("expr", "course"))


def _stated(study: Study, chosen: Chosen) -> Study:
    facts = {fact: value or False for fact, value in vars(chosen).items() if value is not GUESS}
    if "adata" in study.data:  # pooling has stated the rest
        facts = {fact: value for fact, value in facts.items() if fact == "scale"}
    if not facts:
        return study
    return study.apply(name := measured(study), "set_design", name, **facts)


def _preprocessed(study: Study, step: str, **options: Any) -> Study:
    return study.apply(name := measured(study), f"preprocess.{step}", name, **options)


def _named(study: Study, chosen: Chosen) -> Study:
    if not chosen.add_symbols:
        return study
    name = measured(study)
    return study.apply(name, "datasets.add_symbols", name, organism=chosen.organism)


def _merged(study: Study, chosen: Chosen) -> Study:
    study = _without(study, chosen.left_out)
    if chosen.symbols:
        study = _preprocessed(study, "to_symbols")
    if chosen.replicates:  # their means have names of their own, and can be left out too
        study = _preprocessed(study, "average_replicates", by=chosen.replicates)
        study = _without(study, chosen.left_out)
    return study


def _without(study: Study, names: tuple[str, ...]) -> Study:
    ids = names and [name for name in sample_names(study) if name in names]
    return _preprocessed(study, "drop_samples", ids=ids) if ids else study


def sample_names(study: Study) -> list[str]:
    return flattened(study.data[measured(study)][:1])["sample"].values.tolist()


def _cleaned(study: Study, chosen: Chosen) -> Study:
    data = study.data[measured(study)]
    if scale_of(data) == "counts":
        usual = DEFAULTS["min_count"]  # metacells, which have few reads, bring a lower one
        fewest = int(fewest_reads(data)) if chosen.min_count == usual else chosen.min_count
        study = _preprocessed(study, "log_cpm", min_count=None if fewest == usual else fewest)
    if chosen.transform:
        floor = chosen.floor if chosen.transform == "log" else None
        study = _preprocessed(study, chosen.transform, floor=floor or None)
    if chosen.remove_batch and (batch := dnk.design(data).batch):
        study = _preprocessed(study, "remove_batch", by=batch, keep=chosen.keep or None)
    if 0 < chosen.most_variable < study.data[measured(study)].sizes["gene"]:
        study = _preprocessed(study, "filter_genes", most_variable=chosen.most_variable)
    return study


def _laid_out(study: Study, chosen: Chosen) -> Study:
    stages = listed(chosen.stages)
    if measured(study) == "course":
        study = study.apply("expr", "as_expression", "course")
    elif chosen.time != NONE and "adata" not in study.data:
        try:
            study = study.apply("course", "as_timecourse", "expr", time=chosen.time, stages=stages)
        except InputError:
            if chosen.time or stages:  # otherwise the data are simply not a time course
                raise
    if not (names := arms(study)):
        return study
    control = dnk.design(study.data["course"]).control
    return study.given("control", next((name for name in names if label(name) == control), ""))


def arms(study: Study) -> list[Any]:
    """The groups of the study's time course, if it has several."""
    course = study.data.get("course", xr.DataArray())
    names = list(dict.fromkeys(course["group"].values.tolist())) if "group" in course.coords else []
    return names if len(names) > 1 else []


def _with_quality(study: Study, _: Chosen) -> Study:
    """A time course is judged within its times and arms, under the names of the file's samples."""
    name = "course" if "course" in study.data else "expr"
    study = study.apply("result", "preprocess.sample_quality", name)
    if name == measured(study) or "array" not in (result := study.data["result"]).coords:
        return study
    renamed = result.assign_coords(sample=result["array"].values)
    return study.given("result", renamed, 'result.assign_coords(sample=result["array"].values)')


def _public(chosen: Chosen) -> Study:
    study, organism = Study(), chosen.organism
    if links := chosen.public_network:
        is_physical = links == "physical"
        study = study.call(
            "network", "datasets.string_network", TAXA[organism], physical=is_physical
        )
    if chosen.public_sets:
        study = study.call("gene_sets", "datasets.gene_sets", organism, chosen.public_sets)
    if chosen.public_targets:
        study = study.call("targets", "datasets.regulators", organism)
    return study


def _extras(study: Study, chosen: Chosen) -> Study:
    for name, reader in _READERS.items():
        if file := getattr(chosen, name):
            study = study.call(name, reader, file)
    if file := chosen.p_values:
        study = study.given("p_values", as_result(file), repr(file))
    return study


def _joined(study: Study, extras: Study) -> Study:
    return Study({**study.data, **extras.data}, study.code + extras.code)
