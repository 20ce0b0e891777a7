"""The data page, in four steps: files, design, quality and analysis."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui
import xarray as xr

import dynnetkit as dnk
from dynnetkit import plot
from dynnetkit.core.data import levels_of, trait_names
from dynnetkit.core.errors import count
from dynnetkit.explore._engine.cache import Cache
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._engine.stages import Stage
from dynnetkit.explore._engine.tabs import Tab
from dynnetkit.explore._engine.views import FigureView, TextView, View
from dynnetkit.explore._widgets.controls import LOOK, Menu, control, explained, heading
from dynnetkit.explore._widgets.text import headline, markup, text_pane
from dynnetkit.explore._workbench import data_summary, single_cells
from dynnetkit.explore._workbench.choices import (
    DEFAULTS,
    FILES,
    GUESS,
    NONE,
    OWN_FILES,
    Choices,
    Upload,
)
from dynnetkit.explore._workbench.preparation import Preparation, measured, sample_names
from dynnetkit.explore._workbench.routes import ROUTES
from dynnetkit.explore._workbench.study import Study
from dynnetkit.explore._workbench.uploads import Slot

_STEPS = ("1 Files", "2 Design", "3 Quality", "4 Analysis")
_FACTS = ("subject", "group", "batch", "time", "cell_types")
_FIXED_MENUS = (
    *("holds", "genes", "decimal", "aggregate", "scale", "transform"),
    *("organism", "public_network", "public_sets"),
)
_PUBLIC = ("organism", "add_symbols", "public_network", "public_sets", "public_targets")
_SMALL_CHIPS = {"& .MuiChip-root": {"height": 20}}
_NEAR = 0.03  # of a figure's width and height, for a click to mean a sample


class DataPage(Explorer, Choices):
    """An explorer whose settings are the ``Choices``. ``go(route)`` opens another page.

    ``source`` is the menu of studies and examples, and ``slots`` upload the files.
    """

    title = "Sample quality"
    question = "Were my files read as I meant them, and is any sample odd?"
    data_code = ""

    def __init__(
        self,
        stages: Preparation,
        source: Any,
        slots: Mapping[str, Slot],
        go: Callable[[str], None],
        note: str,
        cache: Cache,
        **choices: Any,
    ) -> None:
        super().__init__(note, cache, **choices)
        self._stages, self._slots, self._go = stages, slots, go
        offered = (*_FACTS, "control", "cell_type", "replicates", "keep")
        self._menus = {name: Menu(self.param[name]) for name in (*offered, *_FIXED_MENUS)}
        for name in _FIXED_MENUS:
            self._menus[name].offer(self.param[name].get_range())
        self._columns: dict[str, dict[str, Any]] = {}
        self._found: dict[str, str | None] = {}  # what was guessed, by choice
        self._as_read: list[str] = []
        self._quality: xr.Dataset | None = None
        self._has_cells = self._is_course = self._are_counts = False
        self._panes: dict[str, Any] = {}

        cells = Stage("cells", _cells_described, stages.read)
        self._sidebars = [self._files_controls(source), self._design_controls()]
        self._sidebars += [self._quality_controls(), self._analysis_controls()]
        self._sidebar = pn.Column(*self._sidebars[0], sizing_mode="stretch_width")
        rows = [self._files_rows(), self._design_rows(), self._quality_rows(), self._way_rows()]
        self.arrange(
            result=stages.quality,
            controls=[self._sidebar],
            header=[
                View("Columns", self._offer_columns, stages.read, cells, "cell_types"),
                View("Samples", self._offer_samples, stages.pooled),
                View("Groups", self._offer_groups, stages.grouped),
                View("Guesses", self._show_guesses, stages.stated, stages.designed),
                TextView("Finding", data_summary.reading_headline, stages.study),
            ],
            tabs=[Tab(*step) for step in zip(_STEPS, rows, strict=True)],
        )
        self.tab_bar.param.watch(self._show_step, "active")
        self.param.watch(self._follow_choices, list(DEFAULTS))
        self._follow_choices()

    def state(self) -> dict[str, Any]:
        """With the uploads as they are, since the study keeps them."""
        return {"settings": self.settings, "tab": self.tabs[self.tab_bar.active].title}

    def code(self) -> str:
        return self.value(self._stages.checked).code

    def take(self, slot: str, upload: Upload | None) -> None:
        """Put a file in its slot, and forget what was said of an example or an older table."""
        changes: dict[str, Any] = {slot: upload}
        if slot in ("table", "sheet", "chip") and self.dataset != OWN_FILES:
            kept = (*FILES, *_PUBLIC)
            forgotten = {name: value for name, value in DEFAULTS.items() if name not in kept}
            changes = forgotten | changes | {"dataset": OWN_FILES}
            for view in self.views:  # or the example would stay, if the file cannot be read
                if isinstance(view, TextView):
                    view.show("")
        elif slot == "table":
            about_the_table = ("holds", "genes", "annotations", "ids", "measure", "part")
            changes |= {name: DEFAULTS[name] for name in about_the_table}
        self.param.update(changes)

    def _controls(self, *names: str) -> list[Any]:
        for name in names:
            if name in self._menus:
                self._panes[name] = pn.panel(self._menus[name])
            elif name in ("bins", "min_count", "most_variable", "floor"):
                kind = pmui.FloatInput if name == "floor" else pmui.IntInput
                self._panes[name] = control(self.param[name], kind, margin=LOOK["margin"])
            elif name not in self._panes:
                self._panes[name] = control(self.param[name])
        return [self._panes[name] for name in names]

    def _chips(self, name: str, picked: Callable[[Any], None]) -> Any:
        look = {option: value for option, value in LOOK.items() if option != "size"}  # its rows
        chips = pmui.MultiChoice(
            label=self.param[name].label, searchable=True, sx=_SMALL_CHIPS, **look
        )
        chips.param.watch(picked, "value")
        self._panes[name] = explained(chips, self.param[name].doc, name)
        return chips

    def _next(self, step: int) -> Any:
        return pmui.Button(
            label=f"Next: {_STEPS[step][2:].lower()} →",
            on_click=lambda _: setattr(self.tab_bar, "active", step),
            **LOOK | {"sizing_mode": None},
        )

    def _files_controls(self, source: Any) -> list[Any]:
        self._annotations = self._chips("annotations", self._annotations_picked)
        reading = ("holds", "genes", "annotations", "ids", "measure", "part", "decimal", "missing")
        self._reading = pn.Column(
            heading("If the table was misread"),
            *self._controls(*reading, "describing", "number_samples"),
            sizing_mode="stretch_width",
        )
        slots = [slot.control() for slot in self._slots.values()]
        public = [heading("From public databases"), *self._controls(*_PUBLIC)]
        own = [heading("Optional files"), *slots[2:]]
        return [heading("Data"), source, *slots[:2], *public, *own, self._reading]

    def _design_controls(self) -> list[Any]:
        self._cells = pn.Column(
            heading("Single cells"),
            *self._controls("cell_types", "cell_type", "aggregate", "bins"),
            sizing_mode="stretch_width",
        )
        facts = self._controls("scale", "subject", "group", "control", "batch", "time", "stages")
        return [self._cells, heading("Design"), *facts]

    def _quality_controls(self) -> list[Any]:
        self._left_out = self._chips("left_out", self._samples_picked)
        self._flagged = pmui.Button(
            label="Leave out the flagged", on_click=self._leave_out_flagged, visible=False, **LOOK
        )
        steps = ("min_count", "transform", "floor", "symbols", "replicates", "remove_batch", "keep")
        cleaning = self._controls(*steps, "most_variable")
        return [
            heading("Samples"),
            self._panes["left_out"],
            self._flagged,
            heading("Values"),
            *cleaning,
        ]

    def _analysis_controls(self) -> list[Any]:
        advice = "Each explorer keeps its settings when you come back and change the data."
        return [heading("Analysis"), text_pane(markup("note", advice))]

    def _files_rows(self) -> list[list[Any]]:
        stages = self._stages
        values = TextView("First values", data_summary.first_values, stages.pooled)
        return [
            [TextView("Reading", data_summary.reading_table, stages.study), values],
            [self._next(1)],
        ]

    def _design_rows(self) -> list[list[Any]]:
        stages = self._stages
        return [
            [TextView("Design", data_summary.design_table, stages.stated, stages.study)],
            [self._next(2)],
            [TextView("Annotations", data_summary.annotation_table, stages.study)],
        ]

    def _quality_rows(self) -> list[list[Any]]:
        quality = self._stages.quality
        return [
            [TextView("Quality", self._judge, quality), self._next(3)],
            [
                FigureView(
                    "Sample tree", plot.sample_tree, quality, on_tap=self._tree_tapped, share=1.5
                ),
                FigureView("Principal components", _components, quality, on_tap=self._point_tapped),
            ],
            [
                FigureView(
                    "Distributions", plot.sample_distributions, quality, on_tap=self._box_tapped
                )
            ],
        ]

    def _way_rows(self) -> list[list[Any]]:
        look = LOOK | {"sizing_mode": "fixed", "width": 220, "margin": 10, "disabled": True}
        self._buttons = {
            route: pmui.Button(
                label=f"{about.label} →", on_click=lambda _, to=route: self._go(to), **look
            )
            for route, about in ROUTES.items()
        }
        return [
            [button, _Way(route, button, self._stages.study)]
            for route, button in self._buttons.items()
        ]

    def _show_step(self, event: Any) -> None:
        self._sidebar.objects = self._sidebars[min(event.new, len(_STEPS) - 1)]

    def _follow_choices(self, *_: object) -> None:
        """Show the files in use, and hide the controls that do not apply."""
        for name, slot in self._slots.items():
            slot.file = str(getattr(self, name) or "")
        self._reading.visible, self._cells.visible = self.table is not None, self._has_cells
        is_timed = self.aggregate == "timecourse" if self._has_cells else not self._is_course
        has_batch = bool(self._found.get("batch") if self.batch is GUESS else self.batch)
        applies = {
            "bins": is_timed,
            "time": is_timed,
            "stages": is_timed and self.time != NONE,
            "subject": self._has_cells or not self._is_course,
            "min_count": self._are_counts,
            "floor": self.transform == "log",
            "remove_batch": has_batch,
            "keep": has_batch and self.remove_batch,
        }
        for name, is_shown in applies.items():
            self._panes[name].visible = is_shown
        if set(self._left_out.value) != set(self.left_out):
            self._offer_chips(self._left_out.options)

    def _offer(self, name: str, options: Iterable[str] | None = None) -> None:
        """Fill a fact's menu. Its first entry leaves the fact to the guess, and names that."""
        if options is not None:
            self._columns[name] = {"None": NONE} | {option: option for option in options}
        elif name not in self._columns:
            return  # a menu without its columns would drop what was stated
        is_named = getattr(self, name) is GUESS and name in self._found
        guess = f"{self._found[name] or 'None'} (guessed)" if is_named else "As guessed"
        self._menus[name].offer({guess: GUESS} | self._columns[name])

    def _offer_columns(self, read: Study, cells: tuple | None, cell_types: str | None) -> None:
        data, self._found["cell_types"] = cells or (read.data[measured(read)], None)
        self._has_cells, self._is_course = cells is not None, "time" in data.dims
        for name in _FACTS:
            self._offer(name, trait_names(data))
        for name in ("replicates", "keep"):
            self._menus[name].offer(self._columns["group"])
        column = self._found["cell_types"] if self.cell_types is GUESS else self.cell_types
        types = levels_of(data[column].values) if cells and column else []
        self._menus["cell_type"].offer({"All": NONE} | {name: name for name in types})
        reading = json.loads(data.attrs.get("reading", "{}")) if self.table else {}
        self._name_guess("holds", "cells" if cells else "samples")
        self._name_guess("genes", reading.get("genes"))
        self._as_read = [name for name in reading.get("annotations", []) if name]
        columns = [name for name in dict.fromkeys(reading.get("columns", [])) if name]
        self._annotations.param.update(options=columns, value=self._as_read, disabled=not columns)
        self._follow_choices()

    def _offer_samples(self, pooled: Study) -> None:
        self._offer_chips(sample_names(pooled))

    def _offer_chips(self, names: list[str]) -> None:
        options = list(dict.fromkeys([*names, *self.left_out]))
        self._left_out.param.update(options=options, value=list(self.left_out))

    def _offer_groups(self, grouped: Study) -> None:
        data = grouped.data[measured(grouped)]
        facts = dnk.design(data)
        self._are_counts = facts.scale == "counts"
        self._offer("control", levels_of(data[facts.group].values.ravel()) if facts.group else [])
        self._follow_choices()

    def _show_guesses(self, stated: Study, study: Study) -> None:
        facts = data_summary.facts_in_use(stated, study)
        self._found |= {name: value for name, (value, _) in facts.items()}
        self._found["time"] = (
            count(study.data["course"].sizes["time"], "time") if "course" in study.data else None
        )
        for name in (*_FACTS, "control"):
            self._offer(name)
        self._name_guess("scale", self._found["scale"])
        self._follow_choices()

    def _name_guess(self, name: str, found: str | None) -> None:
        """Make the first entry of a menu with fixed options say what was guessed."""
        _, *options = self.param[name].get_range().items()
        named = [f"{label} (guessed)" for label, value in options if value == found]
        first = named[0] if named and getattr(self, name) is GUESS else "As guessed"
        self._menus[name].offer({first: GUESS, **dict(options)})

    def _annotations_picked(self, event: Any) -> None:
        if event.new != self._as_read:
            self.annotations = tuple(event.new)

    def _samples_picked(self, event: Any) -> None:
        self.left_out = tuple(event.new)

    def _judge(self, quality: xr.Dataset) -> str:
        self._quality, self._flagged.visible = quality, bool(quality["outlier"].any())
        return headline(quality)

    def _leave_out(self, is_unwanted: Callable[[xr.Dataset], Any]) -> None:
        """Of the samples that are on screen."""
        if (quality := self._quality) is not None:
            names = quality["sample"].values[is_unwanted(quality)].tolist()
            self.left_out = tuple(dict.fromkeys([*self.left_out, *names]))

    def _leave_out_flagged(self, _: object) -> None:
        self._leave_out(lambda quality: quality["outlier"].values)

    def _tree_tapped(self, x: float, _: float) -> None:
        self._leave_out(lambda quality: quality["tree_position"].values == round(x))

    def _box_tapped(self, x: float, _: float) -> None:
        self._leave_out(lambda quality: np.arange(quality.sizes["sample"]) == round(x))

    def _point_tapped(self, x: float, y: float) -> None:
        def nearest(quality: xr.Dataset) -> np.ndarray:
            points = quality["score"].values[:, :2]
            distance = np.hypot(*((points - (x, y)) / np.ptp(points, axis=0)).T)
            return (distance == distance.min()) & (distance < _NEAR)

        self._leave_out(nearest)


class _Way(TextView):
    """What an explorer answers, or why it cannot. Its button works only while this is current."""

    def __init__(self, route: str, button: Any, study: Stage) -> None:
        super().__init__(f"Way to {route}", self._describe, study, margin=(10, 10))
        self._route, self._button, self._is_open = ROUTES[route], button, False

    def _describe(self, study: Study) -> str:
        obstacle = self._route.obstacle(study)
        self._is_open = not obstacle
        return markup("label", self._route.explorer.question) + markup("note", obstacle)

    def fade(self, is_stale: bool) -> None:
        super().fade(is_stale)
        self._button.disabled = is_stale or not self._is_open


def _cells_described(read: Study) -> tuple | None:
    return single_cells.described(read) if "adata" in read.data else None


def _components(quality: xr.Dataset) -> Any:
    """Coloured by the groups, if there are any."""
    group = dnk.design(quality).group
    return plot.sample_pca(quality, color=group if group in quality.coords else None)
