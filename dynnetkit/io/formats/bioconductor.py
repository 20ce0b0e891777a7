"""The R classes that keep assays together with tables of their genes and samples."""

from dataclasses import dataclass

import pandas as pd

from dynnetkit.core.errors import InputError
from dynnetkit.io.formats.r_values import RValue, named_or_numbered
from dynnetkit.io.measures import chosen_measure, scale_named
from dynnetkit.io.tables.table import Contents, frame_table


@dataclass
class Experiment:
    """``assays`` has the usual one first. ``names``, of genes and samples, overrule an assay's."""

    assays: dict[str, RValue]
    genes: pd.DataFrame | None
    samples: pd.DataFrame | None
    names: tuple[list[str], list[str]] = ([], [])
    scale: str | None = None

    def contents(self, file: str, assay: str | None) -> Contents:
        """One assay, by default the counts or else the first, with the annotations."""
        offered = sorted(self.assays, key=lambda name: name != "counts") or [""]
        assay = chosen_measure(offered, assay, file)
        if not self.assays.get(assay, RValue()).is_matrix:
            raise InputError(
                f"{file} does not hold its values as a matrix; they may be in another file. "
                "In R, apply as.matrix to the assay, and save it with saveRDS."
            )
        values = self.assays[assay].matrix()
        genes, samples = (own or axis for own, axis in zip(self.names, values.axes, strict=True))
        values.index, values.columns = pd.Index(genes, name="gene"), samples
        notes = values[[]] if self.genes is None else self.genes.set_axis(values.index)
        sheet = values.T[[]] if self.samples is None else self.samples.set_axis(samples)
        return Contents(
            frame_table(pd.concat([notes, values], axis=1), file),
            "rows",
            [*range(1, notes.shape[1] + 1)],
            [frame_table(sheet.rename_axis("sample"), file)],
            scale=self.scale or scale_named(assay, values.to_numpy()),
            measures=[assay, *(other for other in self.assays if other != assay)],
            steps=[f"Read the assay {assay}."] if len(offered) > 1 else [],
        )


def experiment_in(value: RValue) -> Experiment | None:
    """``value`` as an experiment, if it is of a known class."""
    known = (_summarized_experiment, _expression_set, _edger_or_limma, _tximport, _seurat)
    return next(filter(None, (recognise(value) for recognise in known)), None)


def _summarized_experiment(value: RValue) -> Experiment | None:
    """Also the classes built on it: DESeqDataSet, DESeqTransform and SingleCellExperiment."""
    if value.kind != "S4" or not (value["assays"] and value["colData"]):
        return None
    # Older versions keep the assays in a reference class.
    parts = (value["assays"][".xData"][".->data"] or value["assays"]["data"])["listData"].parts()
    numbers = named_or_numbered([], len(parts))
    assays = {name or number: part for number, (name, part) in zip(numbers, parts, strict=True)}
    ranges = value["rowRanges"]
    names = value["NAMES"] or ranges["ranges"]["NAMES"] or ranges["partitioning"]["NAMES"]
    return Experiment(
        assays,
        (ranges or value)["elementMetadata"].frame(),
        value["colData"].frame(),
        (names.names(), value["colData"]["rownames"].names()),
        "log" if "DESeqTransform" in value.classes else None,
    )


def _expression_set(value: RValue) -> Experiment | None:
    if value.kind != "S4" or not (value["assayData"] and value["phenoData"]):
        return None
    assays = dict(sorted(value["assayData"].parts(), key=lambda part: part[0] != "exprs"))
    genes, samples = (value[slot]["data"].frame() for slot in ("featureData", "phenoData"))
    return Experiment(assays, genes, samples)


def _edger_or_limma(value: RValue) -> Experiment | None:
    if "DGEList" in value.classes:
        assays = {"counts": value["counts"]}
        return Experiment(assays, value["genes"].frame(), value["samples"].frame())
    if "EList" in value.classes:
        genes, samples = value["genes"].frame(), value["targets"].frame()
        return Experiment({"E": value["E"]}, genes, samples, scale="log")
    return None


def _seurat(value: RValue) -> Experiment | None:
    """Its assay of RNA, or else the first. Since version 5, the layers' names are kept apart."""
    if "Seurat" not in value.classes:
        return None
    assay = value["assays"]["RNA"] or value["assays"].parts()[0][1]
    cells = value["meta.data"].frame()
    if not assay["layers"]:
        return Experiment({layer: assay[layer] for layer in ("counts", "data")}, None, cells)
    names = assay["features"].dimnames[0], assay["cells"].dimnames[0]
    size = [str(len(each)) for each in names]
    layers = {k: v for k, v in assay["layers"].parts() if (v["Dim"] or v["dim"]).names() == size}
    if not layers or cells is None or cells.index.tolist() != names[1]:
        raise InputError("The Seurat object has no layer with all its cells. In R, use JoinLayers.")
    return Experiment(layers, None, cells, names)


def _tximport(value: RValue) -> Experiment | None:
    if value.kind != "VEC" or not value["countsFromAbundance"]:
        return None
    return Experiment({name: value[name] for name in ("counts", "abundance")}, None, None)
