"""The frame around an explorer: the page, and the line that says what is going on."""

from collections.abc import Sequence
from typing import Any

import panel as pn

from dynnetkit.explore._widgets.browser import CatchUp
from dynnetkit.explore._widgets.text import markup, text_pane
from dynnetkit.plot._style import BLUE, LIGHT

SIDEBAR_WIDTH, NOTEBOOK_SIDEBAR_WIDTH = 290, 220


def page(title: str, sidebar: Sequence[Any], main: Any) -> pn.Column:
    """A whole page: a title bar, controls on the left, and ``main``.

    It is plain rows and columns. Panel's templates fetch fonts from other servers, and the
    material Page redraws for every visitor whenever one of them is busy.
    """
    body = beside(sidebar, main, sizing_mode="stretch_both")
    return pn.Column(title_bar(f"dynnetkit · {title}"), body, sizing_mode="stretch_both")


def title_bar(title: str, *items: Any) -> pn.Row:
    """The band across the top of a page. ``items`` start where the controls end."""
    name = text_pane(
        markup("title", title), margin=(7, 10), sizing_mode=None, min_width=SIDEBAR_WIDTH - 20
    )
    look = {"sizing_mode": "stretch_width", "styles": {"background": BLUE}}
    return pn.Row(name, *items, CatchUp(margin=0), **look)


def beside(sidebar: Sequence[Any], main: Any, width: int = SIDEBAR_WIDTH, **options: Any) -> pn.Row:
    """Controls that scroll on their own, to the left of ``main``."""
    controls = pn.Column(
        *sidebar,
        width=width,
        sizing_mode="stretch_height",
        scroll="y-auto",
        styles={"border-right": f"1px solid {LIGHT}"},
    )
    return pn.Row(controls, main, **options)
