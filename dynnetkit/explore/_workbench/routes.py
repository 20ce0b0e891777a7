"""The explorers that are served: where each lives, and what it needs of a study."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from dynnetkit.core.errors import InputError, check_choice
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._workbench.study import Study

_IN_WORDS = {
    "expr": "expression data",
    "course": "a time course",
    "network": "a network",
}


@dataclass(frozen=True)
class Route:
    """``needs`` and ``takes`` name the explorer's required and optional arguments."""

    label: str
    package: str
    class_name: str
    needs: tuple[str, ...]
    takes: tuple[str, ...]
    most_genes: float = np.inf

    @property
    def explorer(self) -> type[Explorer]:
        """Imported on first use."""
        return getattr(import_module(f"dynnetkit.explore.{self.package}.explorer"), self.class_name)

    def obstacle(self, study: Study) -> str:
        """Why the explorer cannot open ``study``, or "" if it can."""
        if missing := [_IN_WORDS[name] for name in self.needs if name not in study.data]:
            return f"“{self.label}” needs {' and '.join(missing)}."
        if (genes := study.data[self.needs[0]].sizes["gene"]) > self.most_genes:
            return (
                f"“{self.label}” takes up to {self.most_genes} genes, not {genes:,}: choose "
                "some in another explorer and use “Send chosen genes to”, or set “Most variable "
                "genes” on the Data page."
            )
        return ""

    def fitted(self, study: Study) -> Study:
        """Just the part of ``study`` that the explorer is given."""
        if obstacle := self.obstacle(study):
            raise InputError(obstacle)
        control = study.data.get("control")
        if "course" in self.needs and "control" not in self.takes and control:
            course = study.data["course"]  # one network for both arms would describe neither
            cases = course.sel(sample=course["group"] != control)
            study = study.given("course", cases, "course.sel(sample=course.group != control)")
        names = [name for name in self.needs + self.takes if name in study.data]
        return Study({name: study.data[name] for name in names}, study.code)


ROUTES = {
    "coexpression": Route(
        "Modules", "_coexpression", "ModuleExplorer", ("expr",), ("other", "gene_sets")
    ),
    "response": Route(
        "Response",
        "_response",
        "ResponseExplorer",
        ("course",),
        ("targets", "network", "control", "gene_sets"),
    ),
    "tipping": Route(
        "Tipping points",
        "_tipping",
        "TippingExplorer",
        ("course",),
        ("network", "control", "gene_sets"),
    ),
    "dynamic": Route(
        "Dynamic networks",
        "_dynamic",
        "DynamicExplorer",
        ("course",),
        ("truth", "series", "model"),
        100,
    ),
    "subnetworks": Route(
        "Subnetworks",
        "_subnetworks",
        "SubnetworkExplorer",
        ("expr", "network"),
        ("gene_sets",),
    ),
}


def example(explorer: str) -> dict[str, Any]:
    """Give the simulated data that an explorer opens on.

    Parameters
    ----------
    explorer : {"coexpression", "response", "tipping", "dynamic", "subnetworks"}
        The explorer.

    Returns
    -------
    dict
        That explorer's arguments, by name.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dict(dnk.explore.example("coexpression")["expr"].sizes)
    {'gene': 2000, 'sample': 100}
    """
    check_choice("explorer", explorer, ROUTES)
    return ROUTES[explorer].explorer.example()
