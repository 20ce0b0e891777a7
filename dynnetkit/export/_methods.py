"""A methods paragraph for a manuscript, from what results say about themselves."""

import json
import re
from collections.abc import Mapping, Sequence
from string import Formatter
from typing import Any

import xarray as xr

from dynnetkit.core.errors import count
from dynnetkit.core.results import parameters, steps
from dynnetkit.export._catalogue import entry_for

# What was done, in words. The settings that a sentence does not use are listed after it.
_SENTENCES = {
    "preprocess.sample_quality": "Samples were screened for outliers",
    "preprocess.differential": "Differential expression by {by} was tested for each gene in a "
    "linear model with moderated variances, and the FDR was controlled over all genes",
    "response.genes": "Each gene's response in time was tested with a moderated F test, and the "
    "FDR was controlled over all genes",
    "response.regulators": "Regulator activity was inferred with a univariate linear model, and "
    "tested across the replicates and against random targets",
    "coexpression.soft_threshold": "The fit of the {network} network to scale-free topology was "
    "scanned over soft-threshold powers",
    "coexpression.modules": "Co-expression modules were found by WGCNA, in the {network} network "
    "of {correlation} correlations at soft-threshold power {power}. Genes were clustered by "
    "average linkage on topological overlap, the tree was cut by Dynamic Tree Cut (smallest module "
    "{min_size}, deep split {deep_split}), and modules were merged below an eigengene distance of "
    "{merge_height}",
    "coexpression.module_traits": "Module eigengenes were tested against traits, and the FDR was "
    "controlled over all pairs of module and trait",
    "coexpression.eigengene_survival": "The {module} eigengene was related to {trait} by Cox "
    "regression, and Kaplan–Meier curves were drawn for the samples above and below its median",
    "coexpression.module_preservation": "Module preservation was measured by Zsummary, with "
    "{permutations} permutations",
    "enrich": "Gene sets were tested for over-representation against a background of {background} "
    "genes by the hypergeometric test, and the FDR was controlled over all sets and gene lists",
    "tipping.iscore": "A tipping point was sought with the I-score",
    "tipping.dnb": "A tipping point was sought with the dynamic network biomarker (DNB)",
    "tipping.landscape": "A tipping point was sought with the single-sample landscape DNB",
    "dynamic.dbn": "Edges were inferred with a dynamic Bayesian network",
    "dynamic.nhdbn": "Edges and changepoints were inferred with a non-homogeneous dynamic Bayesian "
    "network",
    "dynamic.nsdbn": "Edges and epochs were inferred with a non-stationary dynamic Bayesian "
    "network",
    "dynamic.tesla": "A time-varying network was inferred with TESLA",
    "dynamic.keller": "A time-varying network was inferred with KELLER",
    "dynamic.autoregression": "Edges were inferred by vector autoregression",
    "dynamic.ode": "Edges were inferred with linear differential equations",
    "dynamic.iohmm": "Branching expression paths and their regulators were found with an "
    "input-output hidden Markov model",
    "subnetworks.cossy": "Subnetworks were ranked by COSSY, by how well they separate the classes",
    "subnetworks.active": "Active subnetworks were sought by {search} search",
}
_ROLES = {"subject": "subjects", "group": "groups", "batch": "batches"}
_SCALES = {"counts": "read counts", "linear": "linear values", "log": "values on a log scale"}
_MOST_LISTED = 8


def methods_paragraph(results: Sequence[xr.Dataset]) -> str:
    """The data, their preparation and each analysis, with its settings, seed and citations."""
    version = results[0].attrs.get("dynnetkit_version", "")
    sentences = [text for result in results for text in _about_data(result)]
    said: dict[str, dict] = {}  # a stage repeats the settings of the stage before it
    for result in results:
        family = str(result.attrs["method"]).partition(".")[0]
        earlier = said.setdefault(family, {}) if family == "coexpression" else {}
        sentences.append(_analysis(result, earlier))
        earlier |= parameters(result)
    return " ".join([*dict.fromkeys(sentences), f"All analyses used dynnetkit {version}."])


def _about_data(result: xr.Dataset) -> list[str]:
    source = str(result.attrs.get("source", "")).rstrip(".")
    facts = {k: v.get("value") for k, v in json.loads(result.attrs.get("design", "{}")).items()}
    parts = [f"{words} were given by {facts[r]}" for r, words in _ROLES.items() if facts.get(r)]
    parts += [f"the control was {facts['control']}"] if facts.get("control") else []
    if facts.get("scale") in _SCALES:
        parts.insert(0, f"the data were {_SCALES[facts['scale']]}")
    design = "; ".join(parts)
    return [
        *([f"Data: {source}."] if source else []),
        *steps(result),
        *([f"{design[0].upper()}{design[1:]}."] if design else []),
    ]


def _analysis(result: xr.Dataset, earlier: Mapping[str, Any]) -> str:
    method, entry, settings = str(result.attrs["method"]), entry_for(result), parameters(result)
    template = _SENTENCES.get(method, "")
    used = {name for _, name, _, _ in Formatter().parse(template) if name}
    if template and used <= settings.keys():
        sentence = template.format(**{name: _value(settings[name]) for name in used})
    else:
        sentence, used = f"{entry.title} was computed with dnk.{method}", set()
    if entry.references:
        sentence += f" ({'; '.join(map(_short_citation, entry.references))})"
    rest = {
        name.replace("_", " "): value
        for name, value in settings.items()
        if name not in used and value not in (None, [], {}) and earlier.get(name) != value
    }
    rest |= {"random seed": result.attrs["seed"]} if "seed" in result.attrs else {}
    listed = "; ".join(f"{name}, {_value(value)}" for name, value in rest.items())
    return f"{sentence}. Settings: {listed}." if listed else f"{sentence}."


def _value(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | dict) and len(value) > _MOST_LISTED:
        return count(len(value), "value")
    if isinstance(value, list):
        return " / ".join(map(_value, value))
    return {"pearson": "Pearson", "spearman": "Spearman"}.get(str(value), str(value))


def _short_citation(reference: str) -> str:
    """The authors and year of a full reference, as a text cites it."""
    if not (found := re.match(r"(.+?) \((\d{4})\)", reference)):
        return reference
    names = [author.rpartition(" ")[0] or author for author in found[1].split(", ")]
    is_many = len(names) > 2 or "et al" in found[1]
    return f"{names[0]} et al. {found[2]}" if is_many else f"{' and '.join(names)} {found[2]}"
