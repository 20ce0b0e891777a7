"""The data page: choose or upload data, check how they were read, and prepare them."""

import json
from collections.abc import Callable, Iterable
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import panel as pn
import panel_material_ui as pmui
import xarray as xr

import dynnetkit as dnk
from dynnetkit import plot
from dynnetkit.core import data
from dynnetkit.core.data import levels_of, trait_names
from dynnetkit.core.errors import count, some
from dynnetkit.explore._engine.cache import Cache
from dynnetkit.explore._engine.calls import Call
from dynnetkit.explore._engine.explorer import Explorer, Tab
from dynnetkit.explore._engine.views import FigureView, TextView, View
from dynnetkit.explore._widgets.controls import LOOK, Menu, control, explained, heading
from dynnetkit.explore._widgets.text import caption, grid, headline, markup, summary
from dynnetkit.explore._workbench.preparation import GUESS, NONE, OWN_FILES, Choices, arms, measured
from dynnetkit.explore._workbench.routes import ROUTES
from dynnetkit.explore._workbench.site import Site
from dynnetkit.explore._workbench.study import Study
from dynnetkit.explore._workbench.uploads import Locker, slot
from dynnetkit.plot._style import shorten

_FILES = ("table", "sheet", "chip", "network", "gene_sets", "other")
_ROLES = ("time", "subject", "group", "control")
_SMALL_CHIPS = {"& .MuiChip-root": {"height": 20}}
_NUISANCES = ("replicates", "batch", "keep")
_CORNER = 5


class DataPage(Explorer, Choices):
    """An explorer whose settings are the ``Choices``. ``go(route)`` opens another page."""

    title = "Sample quality"
    question = "Were my files read as I meant them, and is any sample odd?"
    data_code = ""

    def __init__(
        self, site: Site, locker: Locker, go: Callable[[str], None], cache: Cache, **choices: Any
    ) -> None:
        limit = (
            f"Files of up to {locker.most_bytes / 1e6:,.0f} MB. They go when you leave the page."
        )
        super().__init__(limit, cache, **choices)
        self._stages = stages = site.preparation
        self._menus = {name: Menu(self.param[name]) for name in _ROLES + _NUISANCES}
        examples = Menu(self.param["dataset"])
        first, *others = site.examples
        examples.offer({first: NONE} | {name: name for name in (*others, OWN_FILES)})
        look = {name: value for name, value in LOOK.items() if name != "size"}  # its rows, here
        self._annotations = pmui.MultiChoice(
            label=self.param["annotations"].label, sx=_SMALL_CHIPS, **look
        )
        self._annotations.param.watch(self._annotations_picked, "value")
        self._as_read: list[str] = []
        self.param.watch(self._dataset_chosen, "dataset")
        self.param.watch(self._table_given, "table")
        self._buttons = {
            route: pmui.Button(
                label=f"{about.label} →", on_click=lambda _, to=route: go(to), disabled=True, **LOOK
            )
            for route, about in ROUTES.items()
        }

        self.arrange(
            result=stages.quality,
            controls=[
                heading("Data"),
                examples,
                *(slot(self.param[name], locker) for name in _FILES),
                heading("Reading"),
                self._fixed_menu("genes"),
                self._fixed_menu("scale"),
                explained(self._annotations, self.param["annotations"].doc, "annotations"),
                *(self._menus[name] for name in _ROLES),
                heading("Preprocessing"),
                self._fixed_menu("transform"),
                control(self.param["symbols"]),
                *(self._menus[name] for name in _NUISANCES),
                control(self.param["drop_outliers"]),
                control(self.param["most_variable"], pmui.IntInput, margin=LOOK["margin"]),
            ],
            header=[
                View("Menus", self._offer_columns, stages.read),
                View("Arms", self._offer_arms, stages.designed),
                TextView("Finding", _reading_headline, stages.study),
            ],
            tabs=[self._preview_tab(), self._quality_tab()],
        )

    def calls(self) -> dict[str, Call]:
        expr = self.value(self._stages.designed).data["expr"]
        return {"result": Call("preprocess.sample_quality", [("expr", expr)])}

    def code(self) -> str:
        return self.value(self._stages.designed).code + super().code()

    def _fixed_menu(self, name: str) -> Menu:
        """The usual widget takes ``None`` and "" for no choice at all."""
        menu = Menu(self.param[name])
        menu.offer(self.param[name].get_range())
        return menu

    def _preview_tab(self) -> Tab:
        stages = self._stages
        outliers = TextView("Outliers", lambda qc: markup("note", qc.finding), stages.quality)
        rows: list[list[Any]] = [
            [pn.Row(*self._buttons.values(), sizing_mode="stretch_width")],
            [TextView("Obstacles", self._open_ways, stages.study)],
            [
                TextView("Design", _design_table, stages.study),
                TextView("First values", _first_values, stages.read),
            ],
            [outliers],
            [TextView("Annotations", _annotation_table, stages.study)],
        ]
        return Tab("Preview", rows)

    def _quality_tab(self) -> Tab:
        quality = self._stages.quality
        return Tab(
            "Sample quality",
            [
                [TextView("Quality", headline, quality)],
                [
                    FigureView("Sample tree", plot.sample_tree, quality, share=1.5),
                    FigureView("Principal components", plot.sample_pca, quality),
                ],
                [FigureView("Distributions", plot.sample_distributions, quality)],
            ],
        )

    def _open_ways(self, study: Study) -> str:
        obstacles = {route: about.obstacle(study) for route, about in ROUTES.items()}
        for route, button in self._buttons.items():
            button.disabled = bool(obstacles[route])
        return markup("note", " ".join(filter(None, obstacles.values())))

    def _offer_columns(self, read: Study) -> None:
        data = read.data[measured(read)]
        traits = {name: name for name in trait_names(data)}
        for name in ("time", "subject", "group"):
            is_settled = "time" in data.dims
            self._menus[name].offer({} if is_settled else {"Guess": GUESS, "None": NONE} | traits)
        for name in _NUISANCES:
            guess = {"Guess": GUESS} if name == "batch" else {}
            self._menus[name].offer(guess | {"None": NONE} | traits)
        reading = json.loads(data.attrs.get("reading", "{}")) if self.table else {}
        self._as_read = [name for name in reading.get("annotations", []) if name]
        columns = [name for name in dict.fromkeys(reading.get("columns", [])) if name]
        self._annotations.param.update(options=columns, value=self._as_read, disabled=not columns)

    def _offer_arms(self, study: Study) -> None:
        expr = study.data["expr"]
        group = dnk.design(expr).group
        levels = {level: level for level in levels_of(expr[group].values)} if group else {}
        self._menus["control"].offer({"Guess": GUESS, "None": NONE} | levels)

    def _annotations_picked(self, event: Any) -> None:
        if event.new != self._as_read:
            self.annotations = tuple(event.new)

    def _dataset_chosen(self, event: Any) -> None:
        if event.new != OWN_FILES:
            self._reset(name for name in Choices.param if name not in ("name", "dataset"))

    def _table_given(self, event: Any) -> None:
        if event.new is not None:
            self.dataset = OWN_FILES
            self._reset(("genes", "annotations"))

    def _reset(self, names: Iterable[str]) -> None:
        self.param.update({name: Choices.param[name].default for name in names})


def _reading_headline(study: Study) -> str:
    """The size of the data, what was done to them, and the cautions."""
    expr, course = study.data["expr"], study.data.get("course")
    genes, samples = expr.shape
    size = f"{count(genes, 'gene')} × {count(samples, 'sample')}."
    latest = expr if course is None else course
    return summary(
        [f"{expr.attrs.get('source', 'The data')}: {size}", *dnk.preprocess.steps(latest)],
        dnk.cautions(latest),
    )


def _first_values(read: Study) -> str:
    """The first values, as they were read."""
    values = read.data[measured(read)]
    values = values.isel(time=0) if "time" in values.dims else values
    rows = values[:_CORNER, :_CORNER].to_pandas().map(lambda value: f"{value:.6g}")
    return markup("heading", "The first values, as read") + grid(rows.reset_index())


def _design_table(study: Study) -> str:
    """The orientation, the time course, and what else the explorers will be given."""
    expr, course, network = study.data["expr"], study.data.get("course"), study.data.get("network")
    reading = json.loads(expr.attrs.get("reading", "{}"))
    facts = dnk.design(expr)

    def fact(name: str) -> str:
        return f"{getattr(facts, name)} ({facts.origin[name]})" if getattr(facts, name) else ""

    rows = {
        "Scale": fact("scale"),
        "Genes": f"The {reading['genes']} of the file" if "genes" in reading else "",
        "Annotation columns": some(filter(None, reading.get("annotations", [])), 8),
        "Missing values": f"{np.isnan(expr).mean().item():.1%}",
        "Times": "None: this is not a time course" if course is None else _times(course),
        "Subjects": fact("subject") if course is None else _subjects(course),
        "Groups": some(arms(study)) or fact("group"),
        "Control": fact("control"),
        "Batch": fact("batch"),
        "Network": f"{len(network):,} nodes, {len(network.edges):,} edges"
        if isinstance(network, nx.Graph)
        else "",
        "Second data set": caption(study.data["other"]) if "other" in study.data else "",
        "Gene sets": f"{len(study.data['gene_sets']):,}" if study.data.get("gene_sets") else "",
    }
    frame = pd.DataFrame([row for row in rows.items() if row[1]])
    return markup("heading", "How it was understood") + grid(frame, header=False)


def _annotation_table(study: Study) -> str:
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
