"""CLS, GenePattern's list of one class or number for each sample, in the samples' order."""

import re

import numpy as np

from dynnetkit.core.errors import InputError, some
from dynnetkit.io.source import Source
from dynnetkit.io.tables.numerals import MISSING, Numerals


def read_cls(source: Source) -> tuple[dict[str, np.ndarray], list[str]]:
    """The annotation ``phenotype`` (and, for ``#numeric``, each named profile), with cautions."""
    lines = [text.strip() for _, text in source.lines()]
    if lines[0].lower().replace(" ", "").startswith("#numeric"):
        return _profiles(lines[1:], source.name), []
    sizes = lines[0].split()
    if len(lines) < 2 or len(sizes) < 2 or not all(re.fullmatch(r"\d{1,9}", n) for n in sizes):
        raise InputError(f'{source.name}: a CLS file starts with a line like "38 2 1".')
    named = lines[1].startswith("#")
    names = _words(lines[1][1:]) if named else []
    marks = [mark for line in lines[1 + named :] for mark in _words(line)]
    if len(marks) != int(sizes[0]):
        raise InputError(f"{source.name} declares {sizes[0]} samples but lists {len(marks)}.")

    distinct, cautions = list(dict.fromkeys(marks)), []
    if not names or set(distinct) <= set(names):
        meaning = dict(zip(distinct, distinct, strict=True))
    elif set(distinct) <= (numbered := {str(i): name for i, name in enumerate(names)}).keys():
        meaning = numbered
        if distinct[0] != "0":
            cautions.append(_guess(source.name, meaning))  # GSEA would go by first appearance
    elif len(distinct) == len(names):
        order = sorted(distinct) if all(map(str.isdigit, distinct)) else distinct
        alike = {name.casefold(): name for name in names}
        same = {mark: alike[mark.casefold()] for mark in order if mark.casefold() in alike}
        rest = (name for name in names if name not in same.values())
        meaning = {mark: same.get(mark) or next(rest, mark) for mark in order}
        cautions.append(_guess(source.name, meaning))
    else:
        raise InputError(
            f"{source.name} names the classes {some(names)}, but marks samples {some(distinct)}."
        )
    return {"phenotype": np.array([meaning[mark] for mark in marks], str)}, cautions


def _words(line: str) -> list[str]:
    return [word.strip() for word in line.strip().split("\t" if "\t" in line.strip() else None)]


def _guess(name: str, meaning: dict[str, str]) -> str:
    pairs = some(f"{mark} as {named}" for mark, named in meaning.items())
    return f"The marks in {name} are not its class names. Check that this is right: {pairs}."


def _profiles(lines: list[str], name: str) -> dict[str, np.ndarray]:
    profiles: dict[str, list[float]] = {}
    for line in lines:
        if line.startswith("#") or not profiles:
            values = profiles.setdefault(line[1:].strip() if line[0] == "#" else "phenotype", [])
        for word in [] if line.startswith("#") else line.split():
            values.append(Numerals().value(word))
            if not np.isfinite(values[-1]) and word not in MISSING:
                raise InputError(f'{name}: "{word}" is not a number.')
    if not profiles:
        raise InputError(f"{name} lists no values.")
    first = next(iter(profiles.values()))
    return {key: np.array(values) for key, values in ({"phenotype": first} | profiles).items()}
