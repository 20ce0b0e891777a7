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
from dynnetkit.core.design.facts import design
from dynnetkit.explore._engine.calls import Call
from dynnetkit.explore._engine.stages import Settings, Stage
from dynnetkit.plot._layout import Layout
from dynnetkit.plot._tipping.networks import neighbourhood, network_layout
from dynnetkit.tipping._top_genes import among, ranked_genes, time_position

METHODS = {
    "I-score": "iscore",
    "Composite index": "dnb",
    "Ic index": "ic",
    "Landscape": "landscape",
}
SETTINGS = ("method", "control", "case", "alpha", "switch_prior", "baseline", "summary")

_FEWEST_SWINGING = 10


class TippingStages:
    """The stages for one time course."""

    def __init__(
        self,
        course: xr.DataArray,
        network: nx.Graph | None,
        executor: Callable[[], Executor | None],
    ) -> None:
        self.course, self.network, self._executor = course, network, executor
        self._has_control = bool(design(course).control)
        self.result = Stage("tipping", self._result, *SETTINGS)
        self.wiring = Stage("wiring", self._wiring, self.result, "control", "case")
        self.map = Stage("map", _map, self.wiring, self.result)
        self.local = Stage("local network", _local, self.wiring, self.result, "gene")
        self.turnover = Stage("turnover", self._turnover, self.wiring, self.result, "time")
        self.genes = Stage("top genes", _genes, self.result, "time")

    def call(self, settings: Settings) -> Call:
        """The call of ``dnk.tipping`` that these settings stand for."""
        method, control, case = (settings[name] for name in ("method", "control", "case"))
        none = False if self._has_control else None  # None would take the design's
        options: dict = {
            **settings,
            "control": none if control == "" else control,
            "case": None if case in ("", control) else case,
        }
        if method == "ic":
            method, options["index"] = "dnb", "ic"
        data: dict = {"course": self.course}
        if method != "dnb" and self.network is not None:
            data["network"] = self.network
        return Call.from_settings(f"tipping.{method}", data, options)

    def _result(self, *values: Any) -> xr.Dataset:
        return self.call(dict(zip(SETTINGS, values, strict=True))).run(self._executor())

    def _wiring(self, result: xr.Dataset, control: Any, case: Any) -> xr.Dataset:
        """A result with differential networks. ``dnb`` has none, so it borrows the I-score's."""
        if "edge" not in result.dims:
            settings = {"method": "iscore", "control": control, "case": case, "permutations": 0}
            result = self.call(settings).run(self._executor())
            del result.attrs["finding"]  # or a report would give two verdicts
        return result

    def _turnover(self, wiring: xr.Dataset, result: xr.Dataset, time: float | None) -> xr.Dataset:
        second = result["time"].values[1]  # nothing comes before the first
        time = max(existing(result, time), second)
        return tipping.turnover(wiring, self.course, time=time, top=11)  # with the whole, one page


def existing(result: xr.Dataset, time: float | None) -> float:
    """``time`` if the result has it, else the peak."""
    return time if time in result["time"].values.tolist() else result["peak_time"].item()  # type: ignore[return-value]


def biomarker_table(result: xr.Dataset, genes: list[str], time: float | None) -> pd.DataFrame:
    """The chosen genes, best first, with their scores at ``time`` and its verdict."""
    now = result.sel(gene=genes, time=existing(result, time))
    names = {"Name": gene_names(now)} if "symbol" in now.coords else {}
    status = "early warning" if now["is_warning"] else "candidate"
    columns = {"Local score": now["local_score"].values, "Status": status}
    return pd.DataFrame({"Gene": genes, **names, **columns})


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
    """A whole module, or up to 50 centres: only those that swing themselves, if enough do."""
    time = existing(result, time)
    if "member" in result:
        return tipping.top_genes(result, time=time, top=result.sizes["gene"])
    genes = tipping.top_genes(result, time=time, top=50)
    if "node_change" not in result:
        return genes
    change = result["node_change"].isel(time=time_position(result, time)).sel(gene=genes)
    swinging = change["gene"].values[change.values > 0].tolist()
    return swinging if len(swinging) >= _FEWEST_SWINGING else genes
