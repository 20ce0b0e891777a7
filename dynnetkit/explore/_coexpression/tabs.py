"""The tabs that carry on from the modules: significance, topology, stability and comparison."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit import plot
from dynnetkit.coexpression._topology.hard_threshold import THRESHOLDS
from dynnetkit.coexpression._traits.module_traits import place_of_smallest
from dynnetkit.core.data import gene_names, trait_names
from dynnetkit.core.results import parameters, quietly
from dynnetkit.explore._coexpression.stages import (
    DRAFT_RESAMPLES,
    FollowUpStages,
    ModuleStages,
    existing,
)
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._engine.stages import Stage
from dynnetkit.explore._engine.tabs import LateTab, Rows, Tab
from dynnetkit.explore._engine.views import Draft, FigureView, TableView, TextView, View, main_table
from dynnetkit.explore._widgets.controls import IN_A_TAB, Menu, control
from dynnetkit.explore._widgets.text import headline, markup, text_pane
from dynnetkit.plot._coexpression.marks import NO_MODULE, blank, gene_points
from dynnetkit.plot._style import Figure, styled

_NEEDS_TRAITS = "The samples have no traits. Add a sample sheet on the Data page."


def follow_up_tabs(explorer: Explorer, stages: ModuleStages, study: FollowUpStages) -> list[Tab]:
    """These tabs, each built when it is first needed."""

    def tab(title: str, build: Callable[..., Rows], **options: Any) -> Tab:
        return LateTab(title, partial(build, explorer, stages, study), **options)

    return [
        tab("Significance", _significance),
        tab("Screening", _screening),
        tab("Topology", _topology),
        # It repeats the dynamic cut at other powers and on other samples.
        tab("Stability", _stability, applies=lambda: explorer.tree_cut == "dynamic"),
        tab("Compare", _comparison),
    ]


def choose_module_at(explorer: Explorer, stages: ModuleStages, x: float, _: float) -> None:
    """Choose the module whose bar was clicked. Module 1 stands at x = 0."""
    result = explorer.values.known(stages.modules, explorer.settings)
    if isinstance(result, xr.Dataset) and 1 + round(x) in result["module"]:
        explorer.module = 1 + round(x)


def find_clicked_gene(explorer: Explorer, row: pd.Series) -> None:
    """Search for the gene in a table's row."""
    explorer.gene = str(row["Gene"])


def _significance(explorer: Explorer, stages: ModuleStages, study: FollowUpStages) -> Rows:
    """How each module, and the chosen one's hubs and eigengene, relate to a trait."""
    if not trait_names(stages.expr):
        return _hint(_NEEDS_TRAITS)
    modules = stages.modules
    table = study.significance
    first = [
        _figure(
            "Module significance",
            plot.module_significance,
            table,
            on_tap=partial(choose_module_at, explorer, stages),
            also=[main_table("Module significance", table)],
        ),
        _figure("Significance and connectivity", hub_significance, table, "module"),
        _figure("Eigengene and trait", eigengene, table, modules, "module"),
    ]
    second = [
        _figure(
            f"Signal over {kind} thresholds",
            partial(plot.signal_robustness, thresholding=kind),
            study.robustness,
        )
        for kind in ("soft", "hard")
    ]
    notes = _findings("Significance findings", table, study.robustness)
    return [[*_trait_menu(explorer, stages), notes], first, second]


def _screening(explorer: Explorer, stages: ModuleStages, study: FollowUpStages) -> Rows:
    """The genes that each strategy would send to the bench, and how many validate."""
    if not trait_names(stages.expr):
        return _hint(_NEEDS_TRAITS)
    screen = study.screen
    rates = _figure("Validation rates", plot.screening_rates, screen, share=0.7)
    genes = TableView(
        "Screened genes", screened, screen, on_click=partial(find_clicked_gene, explorer)
    )
    notes = _findings("Screening findings", screen)
    return [[*_trait_menu(explorer, stages), notes], [rates, genes]]


def _topology(explorer: Explorer, stages: ModuleStages, study: FollowUpStages) -> Rows:
    """The unweighted network above, and the weighted one below."""
    modules = stages.modules

    def of_scan(title: str, figure: Callable[..., Figure]) -> FigureView:
        return FigureView(
            title,
            lambda scan, value: figure(scan, threshold=_nearest_threshold(value)),
            study.hard_scan,
            "threshold",
        )

    def coloured(title: str, figure: Callable[..., Figure], stage: Stage) -> FigureView:
        def make(table: xr.Dataset, result: xr.Dataset) -> Figure:
            return figure(table.assign(label=result["label"].reset_coords(drop=True)))

        return FigureView(title, make, stage, modules)

    hard = [
        of_scan("Hard-threshold fit", plot.fit_indices),
        of_scan("Hard-threshold degrees", plot.degree_distribution),
        FigureView("Removing genes", plot.removal_response, study.removal),
    ]
    soft = [
        FigureView(
            "Soft-threshold fit",
            lambda scan, power: plot.fit_indices(scan, power=power),
            stages.scan,
            "power",
        ),
        coloured("Clustering coefficient", plot.clustering_by_connectivity, study.concepts),
        coloured("Gene map", plot.gene_map, study.gene_map),
    ]
    slider = control(explorer.param["threshold"])
    slider.param.update(**IN_A_TAB)
    notes = _findings("Topology findings", study.removal, study.concepts, study.neighbors)
    return [[slider, notes], hard, soft]


def _stability(explorer: Explorer, stages: ModuleStages, study: FollowUpStages) -> Rows:
    """The modules at other powers, and in subsets of the samples."""
    modules = stages.modules
    flow = FigureView("Modules across powers", plot.module_flow, study.flow, share=1.8)
    bars = FigureView(
        "Module stability",
        plot.module_stability,
        study.stability,
        on_tap=partial(choose_module_at, explorer, stages),
        also=[main_table("Stability", study.stability)],
        draft=Draft(
            f"{DRAFT_RESAMPLES} resamples so far.",
            plot.module_stability,
            study.draft_stability,
            awaits=study.stability,
        ),
    )
    inputs = study.stability, modules, "module"
    points = FigureView("Gene stability", gene_stability, *inputs)
    table = TableView(
        "Stable genes",
        stable_genes,
        *inputs,
        on_click=partial(find_clicked_gene, explorer),
        page_size=5,
    )
    notes = _findings("Stability findings", study.flow, study.stability)
    return [[notes], [flow, bars], [points, table]]


def _comparison(explorer: Explorer, stages: ModuleStages, study: FollowUpStages) -> Rows:
    """The modules in a second data set."""
    if study.other is None:
        return _hint("There is no second data set to compare with. Add one on the Data page.")
    kept = study.preservation
    first = [
        FigureView(
            "Preservation",
            plot.module_preservation,
            kept,
            on_tap=partial(choose_module_at, explorer, stages),
            also=[main_table("Zsummary", kept)],
        ),
        FigureView("Median rank", partial(plot.module_preservation, measure="median_rank"), kept),
        FigureView(
            "Module overlap",
            plot.module_overlap,
            study.overlap,
            share=1.3,
            also=[main_table("Module overlap", study.overlap)],
        ),
    ]
    second = [
        FigureView(
            "Consensus tree",
            plot.tree,
            study.consensus,
            share=1.7,
            also=[main_table("Consensus modules", study.consensus)],
        ),
        FigureView(
            "Differential connectivity",
            plot.differential_connectivity,
            study.rewiring,
            also=[main_table("Differential connectivity", study.rewiring)],
        ),
    ]
    notes = _findings("Comparison findings", kept, study.consensus)
    return [[notes], first, second]


def _hint(text: str) -> Rows:
    return [[text_pane(markup("note", text))]]


def _findings(title: str, *stages: Stage) -> TextView:
    return TextView(title, partial(headline, kind="note"), *stages, margin=(8, 10, 0, 10))


def _figure(title: str, make: Callable[..., Figure], *inputs: Any, **options: Any) -> FigureView:
    """A view of a stage that gives ``None`` without a module or a usable trait."""

    def figure(first: xr.Dataset | None, *rest: Any) -> Figure:
        return blank("No module and trait to show") if first is None else make(first, *rest)

    return FigureView(title, figure, *inputs, **options)


def _trait_menu(explorer: Explorer, stages: ModuleStages) -> list[Any]:
    """The menu, and the view that fills it. It starts at the chosen module's closest trait."""
    menu = Menu(explorer.param["trait"])
    menu.__panel__().param.update(**IN_A_TAB)

    def fill(table: xr.Dataset) -> None:
        names = table["trait"].values.tolist()
        if names and explorer.trait not in names and explorer.module in table["module"]:
            p_values = table["p_value"].sel(module=explorer.module).fillna(1)
            explorer.trait = names[place_of_smallest(p_values)["trait"]]
        menu.offer(dict(zip(names, names, strict=True)))

    return [menu, View("Trait menu", fill, stages.traits)]


def _nearest_threshold(value: float) -> float:
    return min(THRESHOLDS, key=lambda threshold: abs(threshold - value))


def hub_significance(table: xr.Dataset, module: int) -> Figure:
    """Significance against connectivity."""
    return plot.significance_by_connectivity(table, existing(table, module))


def eigengene(table: xr.Dataset, result: xr.Dataset, module: int) -> Figure:
    """The eigengene against the trait that ``table`` is about."""
    if (label := existing(result, module)) is None:
        return blank(NO_MODULE)
    with quietly():
        return plot.eigengene_by_trait(result, label, parameters(table)["trait"])


def screened(screen: xr.Dataset | None) -> pd.DataFrame:
    """The genes that either strategy chose, the strongest hubs first."""
    if screen is None:
        return pd.DataFrame(columns=["Gene"])
    genes = screen.isel(gene=screen["chosen"].values.any(axis=0))
    is_hub, by_p_value = genes["chosen"].values
    columns = {
        "Module": genes["color"].values,
        "Chosen by": np.where(is_hub & by_p_value, "both", np.where(is_hub, "hubs", "p-value")),
        "p": genes["p_value"].values,
        "p again": genes["validation_p_value"].values,
        "Validated": np.where(genes["validated"].values, "yes", "no"),
    }
    return _gene_table(genes, columns).iloc[np.lexsort((-genes["k_within"].values, ~is_hub))]


def _module_stability(table: xr.Dataset, result: xr.Dataset, module: int) -> xr.Dataset:
    """The chosen module's genes with their ``kme``; no genes if there is no module."""
    label = existing(result, module)
    kme = result["connectivity"] if label is None else result["kme"].sel(module=label)
    return table.assign(kme=kme.variable).isel(gene=table["label"].values == label)


def gene_stability(table: xr.Dataset, result: xr.Dataset, module: int) -> Figure:
    """Stability against kME: weak members come and go."""
    genes = _module_stability(table, result, module)
    if genes.sizes["gene"] == 0:
        return blank(NO_MODULE)
    return styled(
        gene_points(genes, np.abs(genes["kme"].values), genes["stability"].values, size=5),
        f"Stability of the genes of {genes['color'].values[0]}",
        xlabel="|kME|",
        ylabel="Share of resamples in the module",
        ylim=(-0.04, 1.04),
    )


def stable_genes(table: xr.Dataset, result: xr.Dataset, module: int) -> pd.DataFrame:
    """The module's genes, the most stable first."""
    genes = _module_stability(table, result, module)
    stability, kme = genes["stability"].values, genes["kme"].values
    rows = _gene_table(genes, {"Stability": stability, "kME": kme})
    return rows.iloc[np.lexsort((-np.abs(kme), -stability))]


def _gene_table(genes: xr.Dataset, columns: dict[str, np.ndarray]) -> pd.DataFrame:
    names = {"Name": gene_names(genes)} if "symbol" in genes.coords else {}
    return pd.DataFrame({"Gene": genes["gene"].values, **names, **columns})
