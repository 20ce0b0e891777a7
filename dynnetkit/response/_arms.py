"""Lay out responses by arm, and find where each is largest."""

from typing import Any

import numpy as np

from dynnetkit.core.time_model import Arms


def by_arm(dim: str, arms: Arms, **responses: np.ndarray) -> dict[str, Any]:
    """(row, arm, time) arrays as variables of the first arm and, if there are several, of all."""
    note = {"contrast": arms.in_words(arms.cases[0])}
    variables: dict[str, Any] = {
        name: ((dim, "time"), cells[:, 0], note) for name, cells in responses.items()
    }
    if len(arms.cases) > 1:
        variables["arm"] = np.array(arms.cases, str)
        variables |= {f"arm_{n}": ((dim, "arm", "time"), cells) for n, cells in responses.items()}
    return variables


def peak_of(response: np.ndarray, passes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The arm and time of each row's largest response: among those that pass, if any does."""
    counts = passes | ~passes.any(axis=(1, 2), keepdims=True)
    sizes = np.nan_to_num(np.abs(response) * counts, nan=-1).reshape(len(response), -1)
    return np.divmod(sizes.argmax(axis=1), response.shape[2])


def arm_cautions(arms: Arms, variable: str) -> list[str]:
    """Say which arm the main variable is of, and when no control was found."""
    if len(arms.cases) == 1:
        return []
    return [
        f"All {len(arms.cases)} arms were tested against {arms.control or 'the first time'}. "
        f"{variable} is that of {arms.cases[0]}, and arm_{variable} has them all. Choose one "
        "with case=" + ("." if arms.control else ", or name a control arm with control=.")
    ]
