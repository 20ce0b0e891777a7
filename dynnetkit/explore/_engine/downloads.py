"""The last tab of every explorer: download everything, and read the Python."""

from collections.abc import Callable

import panel as pn

from dynnetkit.explore._engine.stages import Input
from dynnetkit.explore._engine.views import View
from dynnetkit.explore._widgets.browser import DownloadButtons
from dynnetkit.explore._widgets.controls import heading
from dynnetkit.explore._widgets.text import code_block, markup, text_pane

_BUTTONS = [
    ["Everything", "zip", "Download everything"],
    ["Report", "html", "Report"],
    ["Result", "nc", "Result (NetCDF)"],
    ["Result", "xlsx", "Result (Excel)"],
    ["Python", "py", "Python"],
]
_HINT = (
    "Everything is a zip file of the report, the result, the Python, and the figures, tables and "
    "networks. For one of those, or another format, click the arrow in its corner."
)


class Downloads(View):
    """``script()`` gives the Python, which is shown anew whenever ``inputs`` change."""

    def __init__(self, script: Callable[[], str], *inputs: Input) -> None:
        super().__init__("Downloads", lambda *_: script(), *inputs)
        self._code, buttons = text_pane(), DownloadButtons(choices=_BUTTONS, margin=(12, 10, 4, 10))
        buttons.on_choice(lambda *choice: self.on_download(*choice))
        self.pane = pn.Column(
            buttons,
            text_pane(markup("note", _HINT)),
            heading("Python for the present settings"),
            self._code,
            sizing_mode="stretch_both",
            scroll="y-auto",
        )

    def show(self, content: str) -> None:
        self._code.object = code_block(content)

    def leave(self) -> None:
        self.shown = None  # a tab that is opened meanwhile adds its tables
