"""Recognise the kind of gene ids that data have."""

import numpy as np
import pandas as pd

_KINDS = {"Ensembl": r"ENS[A-Z]*G\d{6,}(\.\d+)?", "Entrez": r"\d+"}


def id_kind(ids: np.ndarray) -> str | None:
    """Whether most ids are Ensembl's or Entrez's. Row numbers are neither.

    >>> id_kind(np.array(["ENSG00000141510.17"])), id_kind(np.array([7157, 4609]))
    ('Ensembl', 'Entrez')
    """
    names = pd.Series(ids).astype(str)
    kind = next((k for k, form in _KINDS.items() if names.str.fullmatch(form).mean() > 0.5), None)
    is_row_numbers = kind == "Entrez" and pd.to_numeric(names, "coerce").max() <= 2 * len(names)
    return None if is_row_numbers else kind
