"""What all visitors share: the examples, what has been computed from them, and the limits."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass

import dynnetkit as dnk
from dynnetkit.core.errors import InputError, check_choice, count
from dynnetkit.explore._engine.cache import ABSENT, Cache, Shelf
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._engine.stages import Failure, Values
from dynnetkit.explore._workbench.examples import EXAMPLES, simulated_name
from dynnetkit.explore._workbench.place import Place
from dynnetkit.explore._workbench.preparation import Choices, Preparation
from dynnetkit.explore._workbench.routes import ROUTES
from dynnetkit.explore._workbench.study import Study


@dataclass(frozen=True)
class Limits:
    """On each uploaded file, on the genes of an upload's analysis, and on each of two caches."""

    upload_megabytes: int = 200
    genes: int = 20_000
    cache_megabytes: int | None = None


class Site:
    """Makes the explorer for a ``Place``. ``given`` is data named on the command line."""

    def __init__(
        self,
        given: Study | None = None,
        limits: Limits | None = None,
        executor: Executor | None = None,
    ) -> None:
        self.limits, self.executor, self._is_given = limits or Limits(), executor, bool(given)
        size = self.limits.cache_megabytes and self.limits.cache_megabytes * 10**6
        # Apart, so that no upload can push the class's examples out.
        self.shared, self.private = Cache(size), Cache(size, is_private=True)
        self.examples = dict(EXAMPLES)
        if given:
            self.examples = {given.data["expr"].attrs["source"]: lambda: given} | self.examples
        self.preparation = Preparation(self._example)

    def is_ready(self, place: Place) -> bool:
        """Whether ``explorer`` would have nothing to compute."""
        is_plain = not place.settings and not place.is_private
        return is_plain and _shelf(self.shared, place).get("opened") is not ABSENT

    def explorer(self, place: Place, own: Cache) -> tuple[Explorer, list[str]]:
        """The explorer, and notes on its data. Work on uploads is kept in the cache ``own``."""
        cache, route = own if place.is_private else self.shared, ROUTES[place.route]
        shelf = _shelf(cache, place)
        if (study := shelf.get("opened")) is ABSENT:
            study = self._study(place, cache)
        # A link may carry anything, so it sets only what has a control.
        controls = set(route.explorer.param) - {"name"}
        settings = {name: value for name, value in place.settings.items() if name in controls}
        explorer = route.explorer(**{**study.data, **settings}, cache=shelf)
        explorer.executor, explorer.data_code = self.executor, study.code
        if not settings:
            shelf.compute("opened", lambda: study)
        return explorer, dnk.preprocess.steps(study.data[route.needs[0]])

    def choices_behind(self, place: Place) -> dict:
        """The choices that give the data shown at ``place``, to carry them to another page."""
        is_first = place.route == "coexpression"  # whose data are the first example
        return dict(place.choices) or ({} if is_first else {"dataset": simulated_name(place.route)})

    def _example(self, name: str) -> Study:
        check_choice("example", name := name or next(iter(self.examples)), self.examples)
        return self.shared.compute(("example", name), self.examples[name])

    def _study(self, place: Place, cache: Cache) -> Study:
        route = ROUTES[place.route]
        has_file = self._is_given and place.route == "coexpression"
        if not (place.choices or place.genes or has_file):
            return self._example(simulated_name(place.route))
        study = Values(cache).compute(self.preparation.study, checked(place.choices))
        if isinstance(study, Failure):
            raise InputError(study.message)
        name = route.needs[0]
        if place.genes and name in study.data:
            study = study.given("genes", list(place.genes))
            data = study.data[name]
            cut = data.sel(gene=data["gene"].isin(study.data["genes"]))
            study = study.given(name, cut, f"{name}.sel(gene={name}.gene.isin(genes))")
        study = route.fitted(study)
        if place.is_private and (genes := study.data[name].sizes["gene"]) > self.limits.genes:
            raise InputError(
                f"This server analyses up to {count(self.limits.genes, 'gene')} of an upload, not "
                f"{genes:,}. Keep the most variable ones."
            )
        return study


def checked(choices: Mapping) -> dict:
    """``choices`` with the defaults of the rest, or an error if a link has made them up."""
    for name in choices:
        check_choice("data setting", name, set(Choices.param) - {"name"})
    try:
        return Choices(**choices).param.values()
    except (ValueError, TypeError) as error:
        raise InputError(str(error)) from error


def _shelf(cache: Cache, place: Place) -> Shelf:
    return Shelf(cache, (place.route, frozenset(place.choices.items()), place.genes))
