"""An explorer's tabs: rows of views, which are computed only once their tab is opened."""

from collections.abc import Callable, Sequence
from typing import Any

import panel as pn

from dynnetkit.explore._engine.views import View

Rows = Sequence[Sequence[Any]]


class Tab:
    """Rows of views and of plain Panel objects.

    The tab is hidden unless ``applies()``. One that ``is_slow`` is left out of "Download
    everything" and of the Python until it has been opened.
    """

    def __init__(
        self,
        title: str,
        rows: Rows,
        *,
        applies: Callable[[], bool] = lambda: True,
        is_slow: bool = False,
    ) -> None:
        self.title, self.rows, self.applies, self.is_slow = title, rows, applies, is_slow
        self.was_opened = False

    @property
    def views(self) -> list[View]:
        """Those that apply."""
        return [view for view in self._all_views() if view.applies()]

    def leave(self) -> None:
        for view in self._all_views():
            view.leave()

    def _all_views(self) -> list[View]:
        return [item for row in self.rows for item in row if isinstance(item, View)]

    def layout(self) -> pn.Column:
        rows = [pn.Row(*row, sizing_mode="stretch_width") for row in self.rows]
        for row in rows:
            if any(item.sizing_mode == "stretch_both" for item in row):
                row.sizing_mode = "stretch_both"
        return pn.Column(*rows, sizing_mode="stretch_both")


class LateTab(Tab):
    """A tab whose rows come from ``build()`` when first needed. It is slow by default."""

    def __init__(
        self,
        title: str,
        build: Callable[[], Rows],
        *,
        applies: Callable[[], bool] = lambda: True,
        is_slow: bool = True,
    ) -> None:
        super().__init__(title, [], applies=applies, is_slow=is_slow)
        self._build, self._column = build, pn.Column(sizing_mode="stretch_both")

    @property
    def views(self) -> list[View]:
        if not self.rows:
            self.rows = self._build()
            self._column.objects = super().layout().objects
        return super().views

    def layout(self) -> pn.Column:
        return self._column
