"""What pipelines call their measures, and the scale that each name implies."""

import re

import numpy as np

from dynnetkit.core.design.scale import LARGEST_LOG

_LOG = re.compile(r"log|vst|vsd|rld|voom|(?<![a-z])rma", re.IGNORECASE)
_COUNTS = re.compile(r"(raw|est|expected|read)?[\W_]*counts?|(num)?reads", re.IGNORECASE)
_LINEAR = re.compile(r"[tc]pm|[fr]pkm|abundance|intensity|lfq|ibaq|quantity", re.IGNORECASE)


def scale_named(measure: str, values: np.ndarray) -> str | None:
    """The scale of a measure such as "TPM", unless its values belie the name.

    People take logs and keep the name, as Perseus does with "LFQ intensity".
    """
    known = values[np.isfinite(values)]
    is_small = known.max(initial=0) <= 2 * LARGEST_LOG
    if _LOG.search(measure):
        return "log" if is_small else None
    if known.min(initial=0) < 0 or (is_small and (known % 1).any()):
        return None
    if _COUNTS.fullmatch(measure):
        return "counts"
    return "linear" if _LINEAR.search(measure) else None
