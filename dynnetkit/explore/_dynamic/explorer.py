"""The dynamic explorer: its controls, and what it says and hands on."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import panel as pn
import param
import xarray as xr

from dynnetkit import simulate
from dynnetkit.core.data import check_timecourse, find_gene
from dynnetkit.dynamic._shared.candidates import Edges
from dynnetkit.dynamic._shared.edges import edge_table
from dynnetkit.dynamic._shared.transitions import transitions_of
from dynnetkit.explore._dynamic import tabs
from dynnetkit.explore._dynamic.models import MODELS, PRIORS, STATIONARY, ModelSettings, model_call
from dynnetkit.explore._dynamic.stages import DynamicStages
from dynnetkit.explore._engine.cache import Cache
from dynnetkit.explore._engine.calls import Call
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._engine.stages import Input, Settings
from dynnetkit.explore._engine.tabs import LateTab
from dynnetkit.explore._engine.views import TextView, View
from dynnetkit.explore._widgets.controls import Player, control, heading
from dynnetkit.explore._widgets.text import caption, headline, markup

_UNUSED_IF_KNOWN = ("changepoint_prior", "min_segment", "epochs", "epoch_penalty")
_PROMINENT = 2  # how many of a model's controls come before the others


def dynamic(course: xr.DataArray, truth: Edges | None = None, **settings: Any) -> "DynamicExplorer":
    """Explore a network through time, with the changepoint prior on a slider.

    Parameters
    ----------
    course : xarray.DataArray
        A time course with dims ``(gene, sample, time)``.
    truth : networkx.Graph or table, optional
        A known network, which adds ROC curves.
    **settings
        Starting values of the controls: ``model`` ("nhdbn", "dbn" and so on), its options such as
        ``changepoint_prior``, ``coupling``, ``series``, ``changepoints`` and ``regulators``, and
        ``edge_threshold``, ``time``, ``regulator`` and ``target``.

    Returns
    -------
    Explorer
        It shows as a notebook cell's last line. Its ``result`` is that of ``dnk.dynamic`` for the
        present settings.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.gene_circuit()
    >>> dnk.explore.dynamic(course, truth, model="dbn").result.method
    'dynamic.dbn'
    """
    return DynamicExplorer(course, truth, **settings)


class DynamicExplorer(Explorer, ModelSettings):
    """See ``dynamic``."""

    title = "Dynamic networks"
    function = "dynamic"
    question = "Which genes drive which, and when does that change?"

    time = param.Number(0.0, doc="The moment at which the network is drawn.")
    edge_threshold = param.Number(
        0.5, bounds=(0, 1), step=0.01, doc="Edges that score less are hidden."
    )
    regulator = param.String(doc="An id or symbol; empty means the best.")
    target = param.String(doc="Or click a cell, a gene or a trace.")

    def __init__(
        self,
        course: xr.DataArray,
        truth: Edges | None = None,
        cache: Cache | None = None,
        **settings: Any,
    ) -> None:
        self.course = course = check_timecourse(course)
        for name in ("regulators", "changepoints"):
            if not isinstance(listed := settings.get(name, ""), str):
                settings[name] = ", ".join(map(str, [] if listed is None else listed))
        super().__init__(caption(course), cache, **settings)
        self.analysis = stages = DynamicStages(course, truth, self.values, lambda: self.executor)

        self.times: list[float] = []
        self._is_new = "time" not in settings
        self._clock = Player(self.param["time"])
        self._offer_times(transitions_of(course, series=self.series).times)
        self._priors = Player(self.param["changepoint_prior"], seconds_per_step=1.5)
        self._offer_priors()
        self.param.watch(self._offer_priors, "changepoint_prior")
        self._controls = {"changepoint_prior": self._priors.__panel__()}
        self._first, self._rest = (pn.Column(sizing_mode="stretch_width") for _ in range(2))
        self._show_options()
        self.param.watch(self._show_options, ["model", "changepoints"])
        self.arrange(
            result=stages.result,
            controls=[
                heading("Model"),
                control(self.param["model"]),
                self._first,
                heading("Look closer"),
                self.only_if(
                    lambda: not {self.model, self.other_model} <= {*STATIONARY}, self._clock
                ),
                *(control(self.param[name]) for name in ("edge_threshold", "regulator", "target")),
                self._rest,
            ],
            header=[
                View("Times", self._list_times, stages.result),
                TextView("Finding", headline, stages.result, stages.scores),
                TextView("Edge", _complaint, stages.result, "regulator", "target", margin=(0, 10)),
            ],
            tabs=[
                tabs.network_tab(self, stages, self.times),
                tabs.edges_tab(self, stages),
                LateTab(
                    "Gained and lost",
                    partial(tabs.changes, self, stages, self.times),
                    applies=lambda: self.model not in ("nhdbn", *STATIONARY),
                    is_slow=False,
                ),
                LateTab("Two models", partial(tabs.two_models, self, stages, self.times)),
                *(tabs.truth_tabs(self, stages) if truth is not None else ()),
                tabs.convergence_tab(self, stages),
            ],
            arguments={"course": course, "truth": truth},
        )

    @classmethod
    def example(cls) -> dict[str, Any]:
        course, truth = simulate.raf(epsilon=0.5, snr=10)
        return {"course": course, "truth": truth}

    def selection(self) -> list[str]:
        """The genes on the edges that pass the threshold."""
        table = edge_table(self.value(self.analysis.result), threshold=self.edge_threshold)
        return list(dict.fromkeys(table[["regulator", "target"]].to_numpy().ravel().tolist()))

    def name_parts(self, settings: Settings, value: Callable[[Input], Any]) -> dict[str, str]:
        words = {name: str(settings[name]) for name in ("model", "other_model")}
        is_timed = settings["model"] not in STATIONARY
        return words | ({"time": f"time {settings['time']:g}"} if is_timed else {})

    def ahead(self, settings: Settings) -> Iterator[Settings]:
        """The other priors of the grid, nearest first."""
        if self.model == "nhdbn" and not self.changepoints:
            here = np.searchsorted(PRIORS, self.changepoint_prior)
            nearest = sorted(PRIORS, key=lambda prior: abs(PRIORS.index(prior) - here))
            yield from ({"changepoint_prior": p} for p in nearest if p != self.changepoint_prior)

    def fits(self, name: str, value: Any) -> bool:
        if name not in ("regulators", "regulator", "target"):
            return True
        genes = filter(None, map(str.strip, str(value).split(",")))
        return all(find_gene(self.course, gene) is not None for gene in genes)

    def calls(self) -> dict[str, Call]:
        return {"result": model_call(self.model, self.course, self.settings)}

    def _offer_times(self, times: np.ndarray) -> None:
        if (listed := times.astype(float).tolist()) != self.times:
            self.times[:] = listed  # in place, for the views that are drawn ahead at each
            self.time = tabs.nearest(self.times, self.time)
            self._clock.offer({f"{time:.10g}": time for time in listed})

    def _list_times(self, result: xr.Dataset) -> None:
        if "time" in result.dims:
            is_untouched, self._is_new = self._is_new and self.time == self.times[0], False
            self._offer_times(result["time"].values)
            if is_untouched:  # a model without a lag starts one time earlier
                self.time = self.times[0]

    def _offer_priors(self, *_: object) -> None:
        """The grid, and any other prior that was set from Python."""
        if self.changepoint_prior not in self._priors.options.values():
            priors = sorted({*PRIORS, self.changepoint_prior})
            self._priors.offer({f"{prior:.10g}": prior for prior in priors})

    def _show_options(self, *_: object) -> None:
        unused = _UNUSED_IF_KNOWN if self.changepoints.strip() else ()
        names = [name for name in MODELS[self.model].controls if name not in unused]
        self._controls |= {n: control(self.param[n]) for n in names if n not in self._controls}
        panes = [self._controls[name] for name in names]
        self._first.objects, rest = panes[:_PROMINENT], panes[_PROMINENT:]
        self._rest.objects = [heading("More options"), *rest] if rest else []


def _complaint(result: xr.Dataset, regulator: str, target: str) -> str:
    return markup("caution", tabs.known_ends(result, regulator, target)[2])
