"""The options of WGCNA's stages, and how each stage inherits them from the one before."""

from dataclasses import dataclass, fields
from typing import Any, Self

import xarray as xr

from dynnetkit.core.errors import check_choice, check_number
from dynnetkit.core.results import parameters

NETWORKS = ("unsigned", "signed", "signed hybrid")
MAX_POWER = 50  # float32 weights cannot hold higher powers


@dataclass(frozen=True)
class _Inherited:
    @classmethod
    def after(cls, before: object, **given: Any) -> Self:
        """The options ``given``; for any that is None, those of ``before`` or else the default."""
        earlier = parameters(before) if isinstance(before, xr.Dataset | xr.DataArray) else {}
        known = {each.name: earlier[each.name] for each in fields(cls) if each.name in earlier}
        return cls(**known | {name: value for name, value in given.items() if value is not None})


@dataclass(frozen=True)
class NetworkOptions(_Inherited):
    """Options for turning expression into edge weights. ``modules`` explains them."""

    power: float | None = None
    network: str = "unsigned"
    correlation: str = "pearson"
    max_outliers: float = 1.0

    def __post_init__(self) -> None:
        network_code(self.network)
        if self.power is not None:
            check_power(self.power)


@dataclass(frozen=True)
class ModuleOptions(_Inherited):
    """Options for cutting the gene tree and merging modules. ``modules`` explains them."""

    min_size: int = 30
    deep_split: int = 2
    merge_height: float = 0.25
    cut_height: float | None = 0.995
    pam: bool = True
    pam_respects_tree: bool = False
    min_kme: float = 0.3
    min_core_kme: float = 0.5
    reassign_threshold: float = 0.0
    alpha: float = 0.05

    def __post_init__(self) -> None:
        check_number("min_size", self.min_size, 1, whole=True)
        check_number("deep_split", self.deep_split, 0, 4, whole=True)
        check_number("merge_height", self.merge_height, 0, 2)
        if self.cut_height is not None:
            check_number("cut_height", self.cut_height, 0, 1)
        for name in ("min_kme", "min_core_kme", "reassign_threshold", "alpha"):
            check_number(name, getattr(self, name), 0, 1)

    def only(self, *names: str) -> dict[str, Any]:
        """Those that one stage uses, for its result's parameters."""
        return {name: getattr(self, name) for name in names}


def network_code(network: str) -> int:
    """The number by which kernels know a network type."""
    check_choice("network", network, NETWORKS)
    return NETWORKS.index(network)


def check_power(power: object) -> None:
    """Refuse a soft-threshold power outside 1 to ``MAX_POWER``."""
    check_number("power", power, 1, MAX_POWER)
