"""Turn the library's advice, which names arguments, into advice that names controls."""

import re

from dynnetkit.explore._workbench.choices import DEFAULTS, FILES, READING, Choices

_CONTROLS = {name: name for name in DEFAULTS} | {
    **{option: name for name, option in READING.items()},
    "samples": "sheet",
    "cells": "sheet",
    "mapping": "chip",
    "layer": "part",
    "by": "group",
    "dnk.preprocess.drop_samples": "left_out",
    "dnk.preprocess.to_symbols": "symbols",
    "dnk.preprocess.filter_genes": "most_variable",
    "dnk.preprocess.log": "transform",
    "dnk.read_symbols": "chip",
    "dnk.cells.read": "holds",
}
_ABOUT_DATA = ("dnk.set_design", "dnk.preprocess", "dnk.as_", "dnk.read_", "dnk.cells")
_PUNCTUATION = "[]\"'"
_FUNCTION = r"dnk(?:\.\w+)+"
_VALUE = rf"""\"[^"]*"|'[^']*'|\[[^]]*]|{_FUNCTION}\([^)]*\)|True|False|\.\.\.|-?\d+(?:\.\d+)?"""
_ARGUMENT = re.compile(rf"\b([a-z_]+)=({_VALUE})?(?!\w)")
_CALL = re.compile(rf"({_FUNCTION})(?:\(([^)]*)\))?")


def in_page_words(message: str) -> str:
    """``message`` without Python.

    >>> in_page_words('Say which with genes="columns". Pass number_samples=True to number them.')
    'Say which with “Genes are the: Columns”. Use “Number repeated ids” to number them.'
    >>> in_page_words('If they are not counts, use dnk.set_design(data, scale="linear").')
    'If they are not counts, use “The values are: Linear”.'
    """
    message = re.sub(r"min_count in dnk[.\w]*\w", "min_count=", message)
    message = _CALL.sub(_call, _ARGUMENT.sub(_argument, message))
    message = re.sub(r"\bpass(?=[^.]*“)", "use", message)
    return re.sub(r"\bPass(?=[^.]*“)", "Use", message)


def without_functions(message: str) -> str:
    """For the explorers' messages, whose own options may be named like those of the data page.

    >>> without_functions("If that is wrong, state the scale with dnk.set_design.")
    'If that is wrong, state the scale with the Data page.'
    """
    return _CALL.sub(
        lambda found: in_page_words(found[0]) if found[1].startswith(_ABOUT_DATA) else found[0],
        message,
    )


def _argument(found: re.Match[str]) -> str:
    option, value = found[1], (found[2] or "").strip("\"'")
    if (name := _CONTROLS.get(option)) is None:
        return found[0]
    setting = Choices.param[name]
    if name in FILES or value in ("", "True", "...", "[...]"):
        return f"“{setting.label}”"
    entries = setting.get_range() if hasattr(setting, "objects") else {"None": "False"}
    shown = next((label for label, entry in entries.items() if entry == value), value)
    return f"“{setting.label}: {shown.strip(_PUNCTUATION)}”"


def _call(found: re.Match[str]) -> str:
    if controls := re.findall("“[^”]*”", found[2] or ""):
        return " and ".join(controls)
    if name := _CONTROLS.get(found[1]):
        return f"“{Choices.param[name].label}”"
    return "the Data page"
