"""The stages behind the response explorer, as the calls that its script makes too."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import xarray as xr

from dynnetkit.core.data import gene_names
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.regulons import Targets
from dynnetkit.explore._engine.calls import Call
from dynnetkit.explore._engine.stages import Settings, Stage

# By its name in the script, each result's function, data and settings.
STEPS: Mapping[str, tuple[str, tuple[str, ...], tuple[str, ...]]] = {
    "course": ("set_design", ("course",), ("control",)),
    "result": ("response.genes", ("course",), ("case", "time_model")),
    "modules": ("coexpression.modules", ("course",), ("most_variable", "merge_height")),
    "regulators": ("response.regulators", ("course", "targets"), ("case", "time_model")),
    "paths": ("dynamic.iohmm", ("result", "targets"), ("max_paths",)),
}


def call_of(name: str, settings: Settings, data: Mapping[str, Any]) -> Call:
    """The call that makes ``name``. ``data`` need hold only what is to be run."""
    function, arguments, names = STEPS[name]
    options = {option: settings[option] for option in names}
    if "control" in options:
        options["control"] = options["control"] or False
    if "case" in options:
        options["case"] = options["case"] or None
    if name == "modules":
        options["network"] = "signed"  # genes that rise and genes that fall stay apart
    return Call(function, [(argument, data.get(argument)) for argument in arguments], options)


class ResponseStages:
    """The stages for one time course."""

    def __init__(self, course: xr.DataArray, targets: Targets | None) -> None:
        self._given = {"course": course, "targets": targets}
        self.course = self._stage("course")
        self.genes = self._stage("result", course=self.course)
        self.modules = self._stage("modules", course=self.course)
        self.regulators = self._stage("regulators", course=self.course)
        self.paths = self._stage("paths", result=self.genes)
        self.logs = Stage("logs", lambda data: on_log_scale(data, keep_genes=True), self.course)

    def _stage(self, name: str, **earlier: Stage) -> Stage:
        inputs = [*earlier, *STEPS[name][2]]

        def run(*values: Any) -> Any:
            known = dict(zip(inputs, values, strict=True))
            return call_of(name, known, self._given | known).run()

        return Stage(f"response {name}", run, *earlier.values(), *STEPS[name][2])


def gene_table(result: xr.Dataset) -> pd.DataFrame:
    """The tested genes, clearest first."""
    table = pd.DataFrame(
        {
            "Gene": gene_names(result),
            "Pattern": result["pattern"].values,
            "Peak at": result["peak_time"].values,
            "log₂ FC": result["peak_log_fold_change"].values,
            "FDR": result["fdr"].values,
        }
    )
    return table.iloc[result["p_value"].values.argsort(kind="stable")].dropna(subset="FDR")


def module_table(result: xr.Dataset, names: xr.Dataset | None) -> pd.DataFrame:
    """The modules, with the names that enrichment gives them."""
    named = {} if names is None else {"Name": names["module_name"].values}
    tests = {"Genes": result["module_size"].values, "Response FDR": result["response_fdr"].values}
    return pd.DataFrame({"Module": result["module_color"].values, **named, **tests})


def regulator_table(result: xr.Dataset) -> pd.DataFrame:
    """The regulators, best first."""
    columns = {"regulator": "Regulator", "targets": "Targets", "peak_time": "Peak at"}
    columns |= {"peak_score": "Score", "peak_fdr": "FDR"}
    return pd.DataFrame({title: result[name].values for name, title in columns.items()})
