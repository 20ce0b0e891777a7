"""The models that the dynamic explorer offers, and the controls of each.

To add a model, declare its controls in ``ModelSettings`` under the names of its function's
options, and give it a line in ``MODELS``.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import param
import xarray as xr

from dynnetkit import dynamic
from dynnetkit.dynamic._nhdbn.regression import COUPLINGS
from dynnetkit.dynamic._shared.transitions import SERIES
from dynnetkit.explore._engine.stages import Settings

PRIORS = (0.0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.4)
# A slider cannot show None, so 0 stands for it.
_AUTOMATIC = ("sparsity", "fusion", "bandwidth", "sharing", "penalty")


@dataclass(frozen=True)
class Model:
    """``function(course, **options, executor=...)``, a network result, and its controls."""

    label: str
    function: Callable[..., xr.Dataset]
    controls: tuple[str, ...]

    def options(self, settings: Settings) -> dict[str, Any]:
        """The function's options for these settings."""
        options: dict[str, Any] = {
            name: settings[name] for name in self.controls if name in settings
        }
        if "regulators" in options:
            names = [name.strip() for name in options["regulators"].split(",")]
            options["regulators"] = list(filter(None, names)) or None
        return options | {name: None for name in _AUTOMATIC if options.get(name) == 0}


MODELS = {
    "nhdbn": Model(
        "Changing strengths (nhdbn)",
        dynamic.nhdbn,
        ("changepoint_prior", "coupling", "series", "own_lag", "min_segment", "regulators"),
    ),
    "dbn": Model("Stationary (dbn)", dynamic.dbn, ("nonlinear", "stimuli", "hubs", "regulators")),
    "nsdbn": Model(
        "Epochs (nsdbn)", dynamic.nsdbn, ("epoch_penalty", "change_penalty", "series", "regulators")
    ),
    "tesla": Model("Jumps (tesla)", dynamic.tesla, ("sparsity", "fusion")),
    "keller": Model("Drift (keller)", dynamic.keller, ("sparsity", "bandwidth")),
    "multitask": Model("Contexts (multitask)", dynamic.multitask, ("sparsity", "sharing")),
    "autoregression": Model(
        "Autoregression", dynamic.autoregression, ("penalty", "lags", "regulators")
    ),
    "ode": Model("Differential equations (ode)", dynamic.ode, ("penalty", "regulators")),
}
CONTROLS = tuple(dict.fromkeys(name for model in MODELS.values() for name in model.controls))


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
    epoch_penalty = param.Number(1.0, bounds=(0, 20), step=0.5, doc="Higher expects fewer epochs.")
    change_penalty = param.Number(
        1.0, bounds=(0, 10), step=0.5, doc="Higher expects fewer changes at once."
    )
    sparsity = param.Number(
        0.0, bounds=(0, 1), step=0.01, doc="Fewer edges; 0 lets the data choose."
    )
    fusion = param.Number(
        0.0, bounds=(0, 20), step=0.05, doc="Fewer jumps; 0 lets the data choose."
    )
    bandwidth = param.Number(
        0.0, bounds=(0, 1), step=0.01, doc="Slower drift; 0 lets the data choose."
    )
    sharing = param.Number(
        0.0, bounds=(0, 0.5), step=0.002, doc="More alike; 0 lets the data choose."
    )
    penalty = param.Number(
        0.0, bounds=(0, 10), step=0.1, doc="The z-score an edge needs; 0 is automatic."
    )
    lags = param.Integer(1, bounds=(1, 4), doc="How many steps back a regulator may act.")
    changepoint_prior = param.Number(
        0.02, bounds=(0, 0.5), doc="The chance of a changepoint at each time."
    )
    coupling = param.Selector(
        default="global", objects=list(COUPLINGS), doc="How segments share what they learn."
    )
    series = param.Selector(objects=list(SERIES), doc="On one clock, or end to end.")
    own_lag = param.Boolean(False, doc="A gene's last value helps predict its next.")
    min_segment = param.Integer(
        1, bounds=(1, 20), label="Shortest segment", doc="The fewest times between changepoints."
    )
    nonlinear = param.Boolean(True, doc="Responses may bend.")
    stimuli = param.Boolean(True, doc="Unmeasured causes may push a gene in a series.")
    hubs = param.Boolean(True, doc="A gene with many targets likely has more.")
    regulators = param.String(doc="Candidates, with commas; empty means all.")
