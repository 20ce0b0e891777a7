"""Modules of a time course: their eigengenes through time, and which of them respond."""

import numpy as np
import xarray as xr

from dynnetkit.core.course_results import layout_of, through_time
from dynnetkit.core.errors import InputError, count, some
from dynnetkit.core.stats.scaling import z_scores
from dynnetkit.core.stats.significance import FDR
from dynnetkit.core.time_model import time_model


def on_course(result: xr.Dataset, course: xr.DataArray | None) -> tuple[xr.Dataset, str, list[str]]:
    """Modules of a course's arrays, laid out like it and tested; more of the finding; cautions."""
    if course is None:
        return result, "", []
    eigengenes = result["eigengene"].values
    p_value, finding, cautions = np.full(len(eigengenes), np.nan), "", []
    fdr = p_value.copy()
    if len(eigengenes):
        try:
            model = time_model(course)
        except InputError as error:  # the modules hold without the test
            cautions = [f"The modules were not tested for a response. {error}"]
        else:
            p_value = model.test(z_scores(eigengenes), moderate=False)[1].p_value
            fdr, of_shuffles = model.fdr(p_value, eigengenes, seed=0)
            colors = result["module_color"].values[fdr <= FDR]
            how = f"{model.arms.in_words()} at an FDR of {FDR:g}"
            verb = "responds" if len(colors) == 1 else "respond"
            finding = f" {count(len(colors), 'module')} {verb} {how}: {some(colors, 4)}."
            finding = finding if len(colors) else f" None responds {how}."
            cautions = model.cautions + of_shuffles
    variables = {
        "eigengene": (("module", "sample", "time"), through_time(eigengenes, course)),
        "response_p_value": ("module", p_value),
        "response_fdr": ("module", fdr),
        "responds": ("module", fdr <= FDR),
    }
    rest = result.drop_dims("sample")
    layout = layout_of(course, avoid={*variables, *rest.variables})
    return rest.assign_coords(layout).assign(variables), finding, cautions
