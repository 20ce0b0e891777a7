"""What the data page says of a study: its size, first values, design and annotations."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

import dynnetkit as dnk
from dynnetkit.core import data
from dynnetkit.core.errors import count, some
from dynnetkit.explore._widgets.text import caption, grid, markup, summary
from dynnetkit.explore._workbench.advice import in_page_words
from dynnetkit.explore._workbench.preparation import arms, measured
from dynnetkit.explore._workbench.study import Study
from dynnetkit.plot._style import shorten

_CORNER = 5


def reading_headline(study: Study) -> str:
    """The size of the data, what was done to them, and the cautions."""
    expr, course = study.data["expr"], study.data.get("course")
    genes, samples = expr.shape
    size = f"{count(genes, 'gene')} × {count(samples, 'sample')}."
    latest = expr if course is None else course
    return summary(
        [f"{expr.attrs.get('source', 'The data')}: {size}", *dnk.preprocess.steps(latest)],
        map(in_page_words, dnk.cautions(latest)),
    )


def first_values(read: Study) -> str:
    """The first values, as they were read."""
    values = read.data[measured(read)]
    values = values.isel(time=0) if "time" in values.dims else values
    rows = values[:_CORNER, :_CORNER].to_pandas().map(lambda value: f"{value:.6g}")
    return markup("heading", "The first values, as read") + grid(rows.reset_index())


def reading_table(study: Study) -> str:
    """How the files were understood."""
    expr, network = study.data["expr"], study.data.get("network")
    reading = json.loads(expr.attrs.get("reading", "{}"))
    rows = {
        "Cells": f"{study.data['adata'].n_obs:,}" if "adata" in study.data else "",
        "Genes": f"The {reading['genes']} of the file" if "genes" in reading else "",
        "Annotation columns": some(filter(None, reading.get("annotations", [])), 8),
        "Missing values": f"{np.isnan(expr.values).mean():.1%}",
        "Network": f"{len(network):,} nodes, {len(network.edges):,} edges"
        if isinstance(network, nx.Graph)
        else "",
        "P-values": f"{study.data['p_values'].sizes['gene']:,} genes, which Subnetworks will use"
        if "p_values" in study.data
        else "",
        "Second data set": caption(study.data["other"]) if "other" in study.data else "",
        "Gene sets": f"{len(study.data['gene_sets']):,}" if study.data.get("gene_sets") else "",
    }
    frame = pd.DataFrame([row for row in rows.items() if row[1]])
    return markup("heading", "How it was understood") + grid(frame, header=False)


def facts_in_use(stated: Study, study: Study) -> dict[str, tuple[str | None, str]]:
    """Each fact and its origin, under the names of the columns in the visitor's sheet."""
    facts = dnk.design(stated.data[measured(stated)])
    found = {name: (getattr(facts, name), origin) for name, origin in facts.origin.items()}
    if "course" in study.data:  # which does without a guess that does not fit its times
        used = dnk.design(study.data["course"])
        found |= {name: (None, used.origin[name]) for name in found if not getattr(used, name)}
    return found


def design_table(stated: Study, study: Study) -> str:
    """The five facts with their origins, and the time course."""
    rows = [
        (name.capitalize(), value or "none", origin)
        for name, (value, origin) in facts_in_use(stated, study).items()
    ]
    if (course := study.data.get("course")) is None:
        rows.append(("Times", "none", "this is not a time course"))
    else:
        rows += [("Times", _times(course), ""), ("Series", _subjects(course), some(arms(study)))]
    table = pd.DataFrame(rows, columns=["Fact", "Value", "From"])
    return markup("heading", "The design that every analysis uses") + grid(table)


def annotation_table(study: Study) -> str:
    """Each annotation of the samples and genes, with some of its values."""
    rows = [
        (name, f"{dim}s", _some_values(coord.values))
        for dim in ("sample", "gene")
        for name, coord in data.annotations(study.data["expr"], dim).items()
    ]
    return markup("heading", "Annotations") + grid(
        pd.DataFrame(rows, columns=["Name", "Of", "Values"])
    )


def _some_values(values: np.ndarray) -> str:
    known = pd.unique(values[pd.notna(values)]).tolist()
    shown = (f"{value:.6g}" if isinstance(value, float) else shorten(value, 24) for value in known)
    return some(filter(None, shown), 3) or "none"


def _times(course: xr.DataArray) -> str:
    times = course["time"]
    labels = (
        course["stage"].values if "stage" in course.coords else map("{:g}".format, times.values)
    )
    return f"{len(times)}: {some(labels, 10)} {times.attrs.get('units', '')}"


def _subjects(course: xr.DataArray) -> str:
    samples = course.sizes["sample"]
    if data.is_paired(course):
        return f"{samples}, each followed through time"
    return f"Different animals at each time (up to {samples})"
