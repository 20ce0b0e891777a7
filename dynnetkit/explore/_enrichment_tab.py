"""The tab that every explorer uses to test its chosen genes against gene sets."""

from functools import partial

import pandas as pd
import xarray as xr

from dynnetkit.core.matching import GeneSets
from dynnetkit.enrichment import enrich
from dynnetkit.explore._engine.stages import Stage
from dynnetkit.explore._engine.tabs import Tab
from dynnetkit.explore._engine.views import FigureView, TableView, TextView
from dynnetkit.explore._widgets.text import headline, markup, text_pane
from dynnetkit.plot._enrichment import enrichment

_COLUMNS = {
    "gene_set": "Gene set",
    "fdr": "FDR",
    "p_value": "p",
    "fold": "Fold",
    "hits": "Hits",
    "set_size": "Size",
    "hit_genes": "Genes",
}


def enrichment_tab(genes: Stage, sets: GeneSets | None, background: xr.DataArray) -> Tab:
    """``genes`` is a stage that gives a list of ids."""
    if not sets:
        hint = "There are no gene sets to test these genes in. Add some on the Data page."
        return Tab("Enrichment", [[text_pane(markup("note", hint))]])
    tests = Stage("enrichment", lambda ids: enrich(ids, sets, background=background), genes)
    finding = TextView("Enrichment finding", partial(headline, kind="note"), tests)
    bars, table = FigureView("Enrichment", enrichment, tests), TableView("Gene sets", _table, tests)
    return Tab("Enrichment", [[finding], [bars, table]])


def _table(result: xr.Dataset) -> pd.DataFrame:
    return pd.DataFrame({title: result[name].values for name, title in _COLUMNS.items()})
