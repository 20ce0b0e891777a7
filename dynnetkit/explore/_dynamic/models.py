"""The models that the dynamic explorer offers, and the controls of each.

To add a model, declare its controls in ``ModelSettings`` under the names of its function's
options, and give it a line in ``MODELS``.
"""

from dataclasses import dataclass
from typing import Any

import param
import xarray as xr

from dynnetkit.dynamic._nhdbn.regression import COUPLINGS
from dynnetkit.dynamic._shared.transitions import SERIES
from dynnetkit.explore._engine.calls import Call, option
from dynnetkit.explore._engine.stages import Settings

PRIORS = (0.0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.4)
# A slider cannot show None, so 0 stands for it.
_AUTOMATIC = ("sparsity", "fusion", "bandwidth", "sharing", "penalty", "epochs")


@dataclass(frozen=True)
class Model:
    """A model's name in the menu, and its controls, the most important first."""

    label: str
    controls: tuple[str, ...]


def model_call(name: str, course: xr.DataArray, settings: Settings) -> Call:
    """The call of ``dnk.dynamic.<name>`` that these settings stand for."""
    options: dict[str, Any] = {
        key: settings[key] for key in MODELS[name].controls if key in settings
    }
    if "regulators" in options:
        names = [gene.strip() for gene in options["regulators"].split(",")]
        options["regulators"] = list(filter(None, names)) or None
    if "changepoints" in options:
        known = _times(options.pop("changepoints"))
        options["transitions" if name == "nsdbn" else "changepoints"] = known
        options |= {"epochs": 0} if known and "epochs" in options else {}
    options |= {key: None for key in _AUTOMATIC if options.get(key) == 0}
    return Call(f"dynamic.{name}", [("course", course)], options)


def _times(text: str) -> list[float] | str | None:
    """Numbers with commas; anything else is a name, such as "series" or "stage"."""
    try:
        return [float(part) for part in text.replace(",", " ").split()] or None
    except ValueError:
        return text.strip()


MODELS = {
    "nhdbn": Model(
        "Changing strengths (nhdbn)",
        (
            "changepoint_prior",
            "coupling",
            "series",
            "own_lag",
            "min_segment",
            "changepoints",
            "regulators",
        ),
    ),
    "dbn": Model("Stationary (dbn)", ("nonlinear", "stimuli", "hubs", "regulators")),
    "nsdbn": Model(
        "Epochs (nsdbn)",
        ("epoch_penalty", "change_penalty", "series", "epochs", "changepoints", "regulators"),
    ),
    "tesla": Model("Jumps (tesla)", ("sparsity", "fusion")),
    "keller": Model("Drift (keller)", ("sparsity", "bandwidth")),
    "multitask": Model("Contexts (multitask)", ("sparsity", "sharing")),
    "autoregression": Model("Autoregression", ("penalty", "lags", "regulators")),
    "ode": Model("Differential equations (ode)", ("penalty", "regulators")),
}
STATIONARY = ("dbn", "autoregression", "ode")
CONTROLS = tuple(dict.fromkeys(name for model in MODELS.values() for name in model.controls))


def _option(model: str, name: str, doc: str, **look: Any) -> param.Parameter:
    return option(f"dynamic.{model}", name, doc, **look)


class ModelSettings(param.Parameterized):
    """The choice of model, and every model's controls."""

    model = param.Selector(
        objects={model.label: name for name, model in MODELS.items()},
        doc="What may change through time.",
    )
    other_model = param.Selector(
        default="dbn",
        objects={model.label: name for name, model in MODELS.items()},
        label="Second model",
        doc="It shares the first one's options.",
    )
    epoch_penalty = _option(
        "nsdbn", "epoch_penalty", "Higher expects fewer epochs.", bounds=(0, 20), step=0.5
    )
    change_penalty = _option(
        "nsdbn", "change_penalty", "Higher expects fewer changes at once.", bounds=(0, 10), step=0.5
    )
    epochs = param.Integer(0, bounds=(0, 10), label="Known epochs", doc="0 infers their number.")
    changepoints = param.String(
        label="Known changepoints", doc="Times, with commas; empty infers them."
    )
    sparsity = _option(
        "tesla", "sparsity", "Fewer edges; 0 is automatic.", bounds=(0, 1), step=0.01
    )
    fusion = _option("tesla", "fusion", "Fewer jumps; 0 is automatic.", bounds=(0, 20), step=0.05)
    bandwidth = _option(
        "keller", "bandwidth", "Slower drift; 0 is automatic.", bounds=(0, 1), step=0.01
    )
    sharing = _option(
        "multitask", "sharing", "More alike; 0 is automatic.", bounds=(0, 0.5), step=0.002
    )
    penalty = _option(
        "ode", "penalty", "The z-score an edge needs; 0 is automatic.", bounds=(0, 10), step=0.1
    )
    lags = _option(
        "autoregression", "lags", "How many steps back a regulator may act.", bounds=(1, 4)
    )
    changepoint_prior = _option(
        "nhdbn", "changepoint_prior", "The chance of a changepoint at each time.", bounds=(0, 0.5)
    )
    coupling = _option(
        "nhdbn", "coupling", "How segments share what they learn.", objects=list(COUPLINGS)
    )
    series = _option("nhdbn", "series", "On one clock, or end to end.", objects=list(SERIES))
    own_lag = _option("nhdbn", "own_lag", "A gene's last value helps predict its next.")
    min_segment = _option(
        "nhdbn",
        "min_segment",
        "The fewest times between changepoints.",
        bounds=(1, 20),
        label="Shortest segment",
    )
    nonlinear = _option("dbn", "nonlinear", "Responses may saturate.")
    stimuli = _option("dbn", "stimuli", "Allow for stimuli that were not measured.")
    hubs = _option("dbn", "hubs", "A gene with many targets likely has more.")
    regulators = param.String(doc="Candidates, with commas; empty means all.")
