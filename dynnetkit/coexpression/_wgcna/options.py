"""TODO."""

from dataclasses import dataclass

from dynnetkit.core.errors import check_number


@dataclass(frozen=True)
class ModuleOptions:
    """The options of the cheap half. ``modules`` explains them."""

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
        check_cut(self.min_size, self.deep_split, self.cut_height)
        check_trim(self.min_kme, self.min_core_kme, self.reassign_threshold)
        check_number("merge_height", self.merge_height, 0, 2)
        check_number("alpha", self.alpha, 0, 1)


def check_cut(min_size: object, deep_split: object, cut_height: object) -> None:
    """Refuse options that the dynamic cut cannot use."""
    check_number("min_size", min_size, 2, whole=True)
    check_number("deep_split", deep_split, 0, 4, whole=True)
    if cut_height is not None:
        check_number("cut_height", cut_height, 0, 1)


def check_trim(min_kme: object, min_core_kme: object, reassign_threshold: object) -> None:
    """Refuse options that trimming cannot use."""
    check_number("min_kme", min_kme, 0, 1)
    check_number("min_core_kme", min_core_kme, 0, 1)
    check_number("reassign_threshold", reassign_threshold, 0, 1)
