"""An explorer's files: its figures, tables, networks, result, report and Python."""

import re
import tempfile
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import xarray as xr

import dynnetkit as dnk
from dynnetkit.core.errors import InputError, check_choice
from dynnetkit.explore._engine.calls import Call
from dynnetkit.explore._engine.stages import Failure, Input, attempt, settings_behind
from dynnetkit.explore._engine.views import FORMATS, FigureView, Output, View
from dynnetkit.plot._style import holoviews_turn

_LONGEST_NAME_PART = 32


@dataclass(frozen=True)
class Offer:
    """Something to download. ``write(path)`` follows the path's ending, one of ``formats``."""

    formats: Sequence[str]
    write: Callable[[Path], object]
    inputs: Sequence[Input] = ()


class Files:
    """An ``Explorer``'s files for the settings of one moment, whatever changes later."""

    def __init__(self, explorer: Any) -> None:
        self._explorer, self._settings = explorer, explorer.settings
        self._values = explorer.values.copy()
        tabs = [tab for tab in explorer.tabs if tab.applies()]
        self._unopened = [tab for tab in tabs if tab.is_slow and not tab.was_opened]
        self._seen = [*explorer.header, *_views([tab for tab in tabs if tab.was_opened])]
        self._included = _outputs(_views([tab for tab in tabs if tab not in self._unopened]))

    @cached_property
    def code(self) -> str:
        """The Python up to the result. Read it before a control can move."""
        return f"import dynnetkit as dnk\n\n{self._explorer.data_code}\n{self._explorer.code()}"

    def content(self, title: str) -> Any:
        """A figure, table or network, by a title such as "Table: Module genes"."""
        if title not in (outputs := self._included):
            check_choice("title", title, outputs := _outputs(self._explorer.views))
        return self._make(outputs[title])

    def file(self, title: str, ending: str) -> tuple[str, bytes]:
        """The name and contents of a file."""
        offer = self._offer(title)
        check_choice("The file's ending", ending, offer.formats)
        with tempfile.TemporaryDirectory() as folder:
            offer.write(path := Path(folder, f"file.{ending}"))
            return f"{self._name(title, offer.inputs)}.{ending}", path.read_bytes()

    def script(self, left_out: Sequence[str] = ()) -> str:
        """``code``, and then the tables and networks as they are on screen."""
        explorer = self._explorer
        if not explorer.arguments:
            return self.code
        data = [(f"{name}={name}", value) for name, value in explorer.arguments.items()]
        lines = [
            "\n# The explorer as it was, with its thresholds and edits.\n",
            Call(f"explore.{explorer.function}", data, self._settings).code("explorer"),
        ]
        for name, kind in (("tables", "Table: "), ("networks", "Network: ")):
            titles = [t for t in self._included if t.startswith(kind) and t not in left_out]
            rows = (f"    {t.removeprefix(kind)!r}: explorer.content({t!r}),\n" for t in titles)
            lines += [f"{name} = {{\n", *rows, "}\n"] if titles else []
        return "".join([self.code, *lines])

    def _offer(self, title: str) -> Offer:
        whole = {
            "Everything": Offer(["zip"], self._write_everything),
            "Report": Offer(["html"], self._write_report),
            "Result": Offer(["nc", "xlsx"], self._write_result),
            "Python": Offer(["py"], self._write_script),
        }
        if title in whole:
            return whole[title]
        if title not in (outputs := self._included):
            check_choice("title", title, whole | (outputs := _outputs(self._explorer.views)))
        output = outputs[title]
        return Offer(FORMATS[output.kind], partial(self._write, output), output.inputs)

    def _value(self, item: Input) -> Any:
        if isinstance(value := self._values.compute(item, self._settings), Failure):
            raise InputError(value.message)
        return value

    def _make(self, output: Output) -> Any:
        inputs = [self._value(item) for item in output.inputs]  # may be slow, so before the lock
        if output.kind != "Figure":
            return output.make(*inputs).copy()
        with holoviews_turn:
            return output.make(*inputs)

    def _name(self, title: str, inputs: Sequence[Input]) -> str:
        """The data, the title, and what the file was made for, such as its module or time."""
        used = settings_behind(inputs)
        words = self._explorer.name_parts(self._settings, self._value) if used else {}
        parts = [self._explorer.source.split(" · ")[0], title.split(": ")[-1]]
        parts += [word for setting, word in words.items() if setting in used]
        plain = (re.sub(r"\W+", " ", part.lower()) for part in parts)
        short = (textwrap.shorten(part, _LONGEST_NAME_PART, placeholder="") for part in plain)
        return "_".join(filter(None, short)).replace(" ", "-")

    def _write(self, output: Output, path: Path) -> None:
        writers: dict[str, Callable[[Any, Path], None]] = {
            "Figure": dnk.export.figure,
            "Table": dnk.export.table,
            "Network": dnk.write_network,
        }
        writers[output.kind](self._make(output), path)

    def _write_result(self, path: Path) -> None:
        write = dnk.save if path.suffix == ".nc" else dnk.export.table
        write(self._value(self._explorer.result_stage), path)

    def _write_script(self, path: Path) -> None:
        path.write_text(self._working_script(), "utf-8")

    def _working_script(self) -> str:
        """Without the tables and networks that cannot be made, at which it would stop."""
        failing = [
            title
            for title, output in self._included.items()
            if output.kind != "Figure" and isinstance(attempt(partial(self._make, output)), Failure)
        ]
        return self.script(failing)

    def _write_report(self, path: Path) -> None:
        """With the findings and figures of the tabs that were opened."""
        results = [self._value(self._explorer.result_stage)]
        figures: dict[str, Any] = {}
        for view in self._seen:
            inputs = [self._values.compute(item, self._settings) for item in view.inputs]
            results += [
                one for one in inputs if isinstance(one, xr.Dataset) and "finding" in one.attrs
            ]
            if isinstance(view, FigureView):
                figure = attempt(partial(self.content, f"Figure: {view.title}"))
                if not isinstance(figure, Failure):
                    figures[view.title] = figure
        distinct = {(each.attrs["method"], each.attrs["finding"]): each for each in results}
        title, code = self._explorer.title, self._working_script()
        dnk.report(distinct.values(), path, title=title, figures=figures, code=code)

    def _write_everything(self, path: Path) -> None:
        """Each file in its first format, and a list of whatever is missing."""
        missing = [
            f"The tab {tab.title}: it takes time, so it is included once you have opened it."
            for tab in self._unopened
        ]
        self._value(self._explorer.result_stage)  # without a result, say why instead
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            for title in ("Report", "Result", "Python", *self._included):
                file = attempt(partial(self.file, title, self._offer(title).formats[0]))
                if isinstance(file, Failure):
                    missing.append(f"{title}: {file.message}")
                    continue
                folder = f"{self._included[title].kind.lower()}s/" if ": " in title else ""
                archive.writestr(folder + file[0], file[1])
            if missing:
                archive.writestr("not-included.txt", "\n".join(missing) + "\n")


def _views(tabs: Sequence[Any]) -> list[View]:
    return [view for tab in tabs for view in tab.views]


def _outputs(views: Sequence[View]) -> dict[str, Output]:
    return {output.full_title: output for view in views for output in view.outputs}
