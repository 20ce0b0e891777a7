"""What all visitors share: the examples, what has been computed from them, and the limits."""

from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xarray as xr

import dynnetkit as dnk
from dynnetkit.core.design.facts import scale_of
from dynnetkit.core.errors import InputError, check_choice, count
from dynnetkit.explore._engine.cache import ABSENT, Cache, Shelf
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._engine.stages import Failure, Values
from dynnetkit.explore._workbench.choices import OWN_FILES, Upload, checked
from dynnetkit.explore._workbench.examples import EXAMPLES, simulated_name
from dynnetkit.explore._workbench.place import Place
from dynnetkit.explore._workbench.preparation import Preparation
from dynnetkit.explore._workbench.routes import ROUTES
from dynnetkit.explore._workbench.storage import KeptStudy, Studies
from dynnetkit.explore._workbench.study import Given, Study

_ANY_SIZE = ("response", "subnetworks")  # they choose their own genes, or the network does


@dataclass(frozen=True)
class Limits:
    """On each uploaded file, on the genes of an upload's analysis, and on each of two caches."""

    upload_megabytes: int = 200
    genes: int = 20_000
    cache_megabytes: int | None = None


class Site:
    """Makes the explorer for a ``Place``, and keeps the visitors' ``studies``."""

    def __init__(
        self,
        studies: Studies,
        limits: Limits | None = None,
        executor: Executor | None = None,
        given: Given | None = None,
    ) -> None:
        self.studies, self.limits = studies, limits or Limits()
        self.executor, self.given = executor, given
        size = self.limits.cache_megabytes and self.limits.cache_megabytes * 10**6
        # Apart, so that no upload can push the class's examples out.
        self.shared, self.private = Cache(size), Cache(size, is_private=True)
        self.examples = ({given.name: lambda: given.study} if given else {}) | EXAMPLES
        self.first_choices = {"dataset": given.name} if given else {}
        self.preparation = Preparation(self._example)

    def cache_of(self, study: KeptStudy, *, is_brief: bool = False) -> Shelf:
        """Where work on a study's own data is remembered, from one visit to the next."""
        shelf = Shelf(self.private, study.id)
        shelf.is_brief = is_brief
        return shelf

    def delete(self, study: KeptStudy) -> None:
        study.delete()
        self.cache_of(study).close()

    def sweep(self) -> None:
        """Delete the studies that have expired, and what was computed from them."""
        for study in self.studies.sweep():
            self.cache_of(study).close()

    def given_files(self, study: KeptStudy) -> dict[str, Any]:
        """Choices that stand for the command line's data. A shared server keeps those files."""
        given, is_shared = self.given, self.studies.quota is not None
        if given is None or is_shared or study.choices.get("dataset") != given.name:
            return {}
        paths = {slot: Path(file).expanduser() for slot, file in given.files.items() if file}
        if not all(map(Path.is_file, paths.values())):
            return {}
        files = {slot: Upload(path.parent, (path.name,)) for slot, path in paths.items()}
        return files | {"dataset": OWN_FILES, "genes": given.genes}

    def is_ready(self, place: Place) -> bool:
        """Whether ``explorer`` would have nothing to compute."""
        return not place.is_private and _shelf(self.shared, place).get("opened") is not ABSENT

    def explorer(self, place: Place, own: Cache) -> tuple[Explorer, list[str]]:
        """The explorer, and notes on its data. Work on uploads is kept in the cache ``own``."""
        cache, route = own if place.is_private else self.shared, ROUTES[place.route]
        shelf = _shelf(cache, place)
        if (study := shelf.get("opened")) is ABSENT:
            study = self._fitted(place, cache)
        explorer = route.explorer(**study.data, cache=shelf)
        explorer.executor, explorer.data_code = self.executor, study.code
        explorer.restore({"settings": place.settings, "tab": place.tab})
        shelf.compute("opened", lambda: study)
        return explorer, dnk.preprocess.steps(study.data[route.needs[0]])

    def choices_behind(self, place: Place) -> dict:
        """The choices that give the data shown at ``place``, to carry them to another page."""
        is_first = place.route == "coexpression"  # whose data are the first example
        return dict(place.choices) or ({} if is_first else {"dataset": simulated_name(place.route)})

    def prepared(self, place: Place, cache: Cache) -> Study:
        """The data as the data page leaves them. Uploaded p-values need no expression table."""
        choices = checked(place.choices)
        uses_p_values = place.route == "subnetworks" and choices["p_values"]
        is_alone = uses_p_values and choices["dataset"] == OWN_FILES and not choices["table"]
        stage = self.preparation.extras if is_alone else self.preparation.study
        study = Values(cache).compute(stage, choices)
        if isinstance(study, Failure):
            raise InputError(study.message)
        return study.given("expr", study.data["p_values"], "p_values") if uses_p_values else study

    def _example(self, name: str) -> Study:
        check_choice("example", name := name or simulated_name("coexpression"), self.examples)
        return self.shared.compute(("example", name), self.examples[name])

    def _fitted(self, place: Place, cache: Cache) -> Study:
        route = ROUTES[place.route]
        if not (place.choices or place.genes or place.summary):
            return self._example(simulated_name(place.route))
        study, name = self.prepared(place, cache), route.needs[0]
        if place.control is not None and "control" in study.data:
            study = study.given("control", place.control)
        if place.summary:
            study = _summarised(study, place, cache)
        if place.genes and isinstance(study.data.get(name), xr.DataArray):
            study = _only(study, name, place.genes, route.most_genes)
        study = route.fitted(study)
        is_limited = place.is_private and place.route not in _ANY_SIZE
        if is_limited and (genes := study.data[name].sizes["gene"]) > self.limits.genes:
            raise InputError(
                f"This server analyses up to {count(self.limits.genes, 'gene')} of an upload, not "
                f"{genes:,}. Set “Most variable genes” on the Data page, under Quality."
            )
        return study


def _summarised(study: Study, place: Place, cache: Cache) -> Study:
    """With the response explorer's modules or regulators as the time course."""
    whole, shelf = ROUTES["response"].fitted(study), _shelf(cache, Place("response", place.choices))
    sender: Any = ROUTES["response"].explorer(**whole.data, cache=shelf)
    sender.restore({"settings": dict(place.summary)})
    arms = {"control": study.data["control"]} if "control" in study.data else {}
    return Study({"course": sender.small_course(), **arms}, whole.code + sender.small_course_code())


def _only(study: Study, name: str, genes: tuple[str, ...], most: float) -> Study:
    """With just the genes that were sent; of too many, the most variable."""
    if scale_of(study.data[name]) != "log":  # a few genes could not show the samples' depths
        study = study.apply(name, "preprocess.normalize", name)
    study, data = study.given("genes", list(genes)), study.data[name]
    if not (cut := data.sel(gene=data["gene"].isin(list(genes)))).sizes["gene"]:
        raise InputError("None of the genes that were sent here is in the present data.")
    study = study.given(name, cut, f"{name}.sel(gene={name}.gene.isin(genes))")
    if cut.sizes["gene"] <= most:
        return study
    return study.apply(name, "preprocess.filter_genes", name, most_variable=int(most))


def _shelf(cache: Cache, place: Place) -> Shelf:
    return Shelf(
        cache,
        (place.route, frozenset(place.choices.items()), place.genes, place.control, place.summary),
    )
