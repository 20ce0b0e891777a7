"""The stages behind the dynamic explorer, and the settings that each depends on."""

from collections.abc import Callable, Hashable
from concurrent.futures import Executor
from functools import partial
from typing import Any

import xarray as xr

from dynnetkit.core.errors import InputError
from dynnetkit.core.work import steps
from dynnetkit.dynamic import score
from dynnetkit.dynamic._nhdbn.nhdbn import Options, prepare
from dynnetkit.dynamic._nhdbn.regression import COUPLINGS
from dynnetkit.dynamic._shared.candidates import Edges
from dynnetkit.explore._dynamic.models import CONTROLS, MODELS, PRIORS, model_call
from dynnetkit.explore._engine.stages import Failure, Settings, Stage, Values, keys_of
from dynnetkit.plot import network_layout

_FOR_ALL_PRIORS = ("model", *(c for c in MODELS["nhdbn"].controls if c != "changepoint_prior"))
_FOR_ALL_COUPLINGS = tuple(c for c in CONTROLS if c not in ("changepoint_prior", "coupling"))
# Large priors take far the longest, so the couplings of a large network are compared at a few.
_MANY_GENES, _FEW_PRIORS = 8, (0.0, 0.005, 0.02, 0.1)


class _Fit(Stage):
    """The model that the setting ``choice`` names. Other models' controls leave it as it is."""

    def __init__(self, choice: str, function: Callable[..., xr.Dataset], *first: Stage) -> None:
        super().__init__("dynamic fit", function, *first, choice, *CONTROLS)
        self._choice = choice

    def key(self, settings: Settings) -> Hashable:
        model = str(settings[self._choice])
        return self.name, model, keys_of(MODELS[model].controls, settings)


class DynamicStages:
    """The stages for one course and, if it is known, its true network."""

    def __init__(
        self,
        course: xr.DataArray,
        truth: Edges | None,
        values: Values,
        executor: Callable[[], Executor | None],
    ) -> None:
        self.course, self.truth, self.values, self.executor = course, truth, values, executor
        self.tables = Stage("dynamic tables", self._tables, *_FOR_ALL_PRIORS)
        self.result = _Fit("model", self._result, self.tables)
        self.other = _Fit("other_model", partial(self._result, None))
        self.scores = Stage("dynamic scores", self._scores, self.result)
        self.places = Stage("dynamic places", network_layout, self.result)
        self.areas = Stage("dynamic areas", self._areas, *_FOR_ALL_COUPLINGS)

    def _tables(self, *values: Hashable) -> Any:
        """The part of ``nhdbn`` that all priors share: for the exact model, nearly all of it."""
        settings = dict(zip(_FOR_ALL_PRIORS, values, strict=True))
        if settings["model"] != "nhdbn":
            return None
        model = prepare(self.course, Options(**model_call("nhdbn", self.course, settings).stated))
        return model, model.tabulate(self.executor())

    def _result(self, shared: Any, name: str, *values: Hashable) -> xr.Dataset:
        call = model_call(name, self.course, dict(zip(CONTROLS, values, strict=True)))
        if shared is None:
            return call.run(self.executor())
        model, tables = shared
        return model.fit(float(call.options["changepoint_prior"]), tables, self.executor())

    def _scores(self, result: xr.Dataset) -> xr.Dataset | None:
        return None if self.truth is None else score(result, self.truth)

    def _areas(self, *values: Hashable) -> dict[str, xr.Dataset]:
        """Scores on the whole grid, through the cache that the slider fills and reads."""
        settings = dict(zip(_FOR_ALL_COUPLINGS, values, strict=True)) | {"model": "nhdbn"}
        found: dict[str, list[xr.Dataset]] = {coupling: [] for coupling in COUPLINGS}
        priors = _FEW_PRIORS if self.course.sizes["gene"] > _MANY_GENES else PRIORS
        grid = [(coupling, prior) for coupling in COUPLINGS for prior in priors]
        for coupling, prior in steps(grid, "Fitting every coupling at every prior"):
            point = settings | {"coupling": coupling, "changepoint_prior": prior}
            scores = self.values.compute(self.scores, point, hold=False)
            if isinstance(scores, Failure):
                raise InputError(scores.message)
            found[coupling].append(scores.drop_dims("rank"))
        along = xr.Variable("changepoint_prior", list(priors))
        return {name: xr.concat(each, along, data_vars="all") for name, each in found.items()}
