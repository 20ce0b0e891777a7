"""Write api.md from the docstrings. Run it after changing a public function."""

import inspect
from pathlib import Path
from types import ModuleType

import dynnetkit as dnk

PAGE = Path(__file__).with_name("api.md")
PACKAGES = ("preprocess", "datasets", "simulate", "cells", "coexpression", "tipping", "dynamic")
PACKAGES += ("subnetworks", "plot", "explore", "export")
INTRODUCTION = """# API reference

`help(function)` gives options, formula and example. Data come first, and `...` stands for
further options.
"""


def section(title: str, package: ModuleType) -> str:
    """A table of the package's public functions and classes."""
    rows = []
    for name in sorted(getattr(package, "__all__", dir(package))):
        member = getattr(package, name)
        if callable(member) and not name.startswith("_"):
            summary = " ".join((inspect.getdoc(member) or "").split("\n\n")[0].split())
            summary = summary.replace("``", "`").replace("|", "\\|")
            rows.append(f"| `{name}{arguments(member)}` | {summary} |")
    return "\n".join([f"## `{title}`\n", "| Name | What it does |", "|---|---|", *rows, ""])


def arguments(member: object) -> str:
    """The arguments that have no default."""
    if not inspect.isfunction(member):
        return ""
    every = inspect.signature(member).parameters.values()
    needed = [one.name for one in every if one.default is one.empty and one.kind < one.VAR_KEYWORD]
    return f"({', '.join(needed + ['...'] * (len(needed) < len(every)))})"


def page() -> str:
    """The whole of api.md."""
    sections = [section(f"dnk.{name}", getattr(dnk, name)) for name in PACKAGES]
    return "\n".join([INTRODUCTION, section("dnk", dnk), *sections])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
