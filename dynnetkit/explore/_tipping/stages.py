"""The stages behind the tipping-point explorer, and the settings that each depends on."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit import tipping
from dynnetkit.core.data import find_gene, gene_names
from dynnetkit.explore._engine.stages import Stage
from dynnetkit.plot._layout import Layout
from dynnetkit.plot._tipping.networks import neighbourhood, network_layout
from dynnetkit.tipping._top_genes import among, ranked_genes, time_position

METHODS = {
    "I-score": "iscore",
    "Composite index": "dnb",
    "Ic index": "ic",
    "Landscape": "landscape",
}
SETTINGS = ("method", "control", "case", "alpha", "switch_prior", "baseline")


def call(
    method: str, control: str, case: str, alpha: float, switch_prior: float, baseline: str
) -> tuple[str, dict[str, Any]]:
    """The function of ``dnk.tipping`` and the options that the ``SETTINGS`` stand for."""
    arms = {"control": control, "case": case if case != control else ""}
    options = {
        "iscore": {"alpha": alpha, "switch_prior": switch_prior, "baseline": baseline},
        "dnb": {},
        "ic": {"index": "ic"},
        "landscape": {"alpha": alpha},
    }[method]
    named = {option: group for option, group in arms.items() if group != ""}
    return "dnb" if method == "ic" else method, named | options  # type: ignore[operator]


class TippingStages:
    """The stages for one time course."""

    def __init__(
        self,
        course: xr.DataArray,
        network: nx.Graph | None,
        executor: Callable[[], Executor | None],
    ) -> None:
        self.course, self.network, self._executor = course, network, executor
        self.result = Stage("tipping", self._result, *SETTINGS)
        self.wiring = Stage("wiring", self._wiring, self.result, *SETTINGS[1:])
        self.map = Stage("map", _map, self.wiring, self.result)
        self.local = Stage("local network", _local, self.wiring, self.result, "gene")
        self.turnover = Stage("turnover", self._turnover, self.wiring, self.result, "time")
        self.genes = Stage("top genes", _genes, self.result, "time")

    def _result(self, *settings: Any, **more: Any) -> xr.Dataset:
        name, options = call(*settings)
        if name != "dnb":
            options["network"] = self.network
        if name != "landscape":
            options["executor"] = self._executor()
        return getattr(tipping, name)(self.course, **options, **more)

    def _wiring(self, result: xr.Dataset, *settings: Any) -> xr.Dataset:
        """A result with differential networks. ``dnb`` has none, so it borrows the I-score's."""
        return (
            result if "edge" in result.dims else self._result("iscore", *settings, permutations=0)
        )

    def _turnover(self, wiring: xr.Dataset, result: xr.Dataset, time: float | None) -> xr.Dataset:
        second = result["time"].values[1]  # nothing comes before the first
        time = max(existing(result, time), second)
        return tipping.turnover(wiring, self.course, time=time, top=11)  # with the whole, one page


def existing(result: xr.Dataset, time: float | None) -> float:
    """``time`` if the result has it, else the peak."""
    return time if time in result["time"].values.tolist() else result["peak_time"].item()  # type: ignore[return-value]


def turnover_table(table: xr.Dataset) -> pd.DataFrame:
    """The turnover of each local network, under that of the whole."""
    columns = {
        "Centre": ["Whole network", *gene_names(table)],
        "Nodes": ["", *map(str, table["nodes"].values)],
        "Edges": ["", *map(str, table["edges"].values)],
    }
    shares = {
        f"{kind.title()} turnover (%)": np.round(
            100 * np.hstack([table[f"network_{kind}_turnover"], table[f"{kind}_turnover"]]), 1
        )
        for kind in ("node", "edge")
    }
    return pd.DataFrame(columns | shares)


def _map(wiring: xr.Dataset, result: xr.Dataset) -> tuple[xr.Dataset, Layout]:
    """Only the genes on the map, so that a new time is quick to draw."""
    places = network_layout(wiring, result)
    return among(wiring, list(places)), places


def _local(wiring: xr.Dataset, result: xr.Dataset, query: str) -> xr.Dataset:
    """The neighbourhood of the gene that was asked for, else of the peak's top gene."""
    position = find_gene(result, query) if query.strip() else None
    if position is None:
        position = next(iter(ranked_genes(result, time_position(result, None))), 0)
    return neighbourhood(wiring, result["gene"].values[position])


def _genes(result: xr.Dataset, time: float | None) -> list[str]:
    """A whole module, or the 50 best centres."""
    top = result.sizes["gene"] if "member" in result else 50
    return tipping.top_genes(result, time=existing(result, time), top=top)
