"""The home page: which question each explorer answers, and the visitor's studies."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import panel as pn
import panel_material_ui as pmui

from dynnetkit.core.errors import count
from dynnetkit.explore._widgets.controls import LOOK
from dynnetkit.explore._widgets.text import markup, text_pane
from dynnetkit.explore._workbench.routes import ROUTES
from dynnetkit.explore._workbench.storage import KeptStudy, Studies
from dynnetkit.plot._style import LIGHT

_CARD = {"border": f"1px solid {LIGHT}", "border-radius": "8px", "padding": "10px 8px 16px"}
_IN_A_ROW = LOOK | {"sizing_mode": None, "variant": "text", "margin": (9, 0, 0, 0)}


def home(
    go: Callable[[str], None], welcome: str, studies: Sequence[Any], ways_in: Sequence[Any]
) -> pn.Column:
    """``go(route)`` opens a page. ``studies`` lists them, and ``ways_in`` start or open one."""

    def card(title: str, text: str, route: str, label: str) -> pn.Column:
        words = text_pane(markup("heading", title) + markup("question", text), min_height=94)
        button = pmui.Button(label=f"{label} →", on_click=lambda _: go(route), **LOOK)
        return pn.Column(words, button, styles=_CARD, margin=8, sizing_mode="stretch_width")

    cards = [card("Your data", "Upload files, or pick a published study.", "data", "Data")]
    cards += [
        card(about.explorer.title, about.explorer.question, route, about.label)
        for route, about in ROUTES.items()
    ]
    words = markup("headline", "See how gene networks are wired, rewire and tip.")
    return pn.Column(
        text_pane(words + markup("label", welcome), margin=(24, 8, 8, 8)),
        *(pn.Row(*cards[i : i + 3], sizing_mode="stretch_width") for i in range(0, len(cards), 3)),
        pn.Column(
            text_pane(markup("heading", "Your studies")),
            *studies,
            pn.Row(*ways_in, sizing_mode="stretch_width"),
            styles=_CARD,
            margin=8,
            sizing_mode="stretch_width",
        ),
        sizing_mode="stretch_width",
        max_width=1200,
        margin=(0, 20),
        styles={"margin-inline": "auto"},
    )


def keeping(studies: Studies) -> str:
    """How long studies are kept, in a sentence."""
    if not studies.days:
        return "A study is private, and is kept until you delete it on the Home page."
    days = "1 day" if studies.days == 1 else f"{studies.days:g} days"
    return f"A study is private, and is deleted from this server {days} after you last use it."


def study_row(
    study: KeptStudy, resume: Callable[[KeptStudy], None], delete: Callable[[KeptStudy], None]
) -> pn.Row:
    """The study's name, which can be changed, and its buttons. Deleting takes a second click."""

    def rename(event: Any) -> None:
        study.title = event.new.strip()
        study.save()

    def ask(_: object) -> None:
        remove.visible, confirm.visible = False, True

    name = pmui.TextInput(label="Name", value=study.name, max_length=100, **LOOK)
    name.param.watch(rename, "value")
    remove = pmui.Button(label="Delete", on_click=ask, **_IN_A_ROW)
    confirm = pmui.Button(
        label="Delete for good",
        color="error",
        visible=False,
        on_click=lambda _: delete(study),
        **_IN_A_ROW,
    )
    files = count(len(study.files), "upload") if study.is_private else "An example"
    used = time.strftime("%d %b %Y", time.localtime(study.used))
    return pn.Row(
        name,
        text_pane(markup("note", f"{files}; last used {used}"), margin=(16, 10, 0, 10)),
        pmui.Button(label="Open", on_click=lambda _: resume(study), **_IN_A_ROW),
        pmui.Button(
            label="Download", href=f"study-file?study={study.id}", target="_blank", **_IN_A_ROW
        ),
        remove,
        confirm,
        sizing_mode="stretch_width",
        css_classes=["study"],
    )
