"""Figures as plain data, so that a page is sent only what changed and visitors share the work.

HoloViews takes tens of milliseconds to update a figure, and more once it is on a page. So it
draws off the page, and a ``Frame`` records the Bokeh models that result. Frames can be cached
and made ahead; putting one on a page takes a millisecond or two.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import holoviews as hv
import numpy as np
from bokeh.core.property.vectorization import Field, Value
from bokeh.document import Document
from bokeh.model import Model
from bokeh.models import Plot

from dynnetkit.plot._style import Figure, holoviews_turn


@dataclass(frozen=True)
class _Link:
    """Stands for the frame's model with this index."""

    index: int


_PLAIN = {str, int, bool, _Link}


@dataclass(frozen=True)
class Frame:
    """The class and properties of each Bokeh model in a figure. The first is the figure."""

    classes: list[type]
    properties: list[dict[str, Any]]


class Renderer:
    """Draws one view's figures off the page, reusing its models while the elements are alike."""

    def __init__(self) -> None:
        self._elements: list[object] = []
        self._pipe: Any = None

    def draw(self, figure: Figure) -> Frame:
        elements = figure.traverse(lambda part: (type(part), part.group, part.label))
        with holoviews_turn:
            is_alike, self._elements = elements == self._elements, []
            if is_alike:
                self._pipe.send(figure)
            else:
                self._pipe = hv.streams.Pipe(data=figure)
                live = hv.DynamicMap(lambda data: data, streams=[self._pipe])
                self._plot = hv.renderer("bokeh").get_plot(live)
            # HoloViews takes the present visitor's document, and would send its events there.
            self._plot.document = Document()
            self._elements = elements
            return _record(self._plot.state)


def _record(figure: Model) -> Frame:
    models, links = [figure], {figure.id: _Link(0)}

    def link(model: Model) -> _Link:
        if model.id not in links:
            links[model.id] = _Link(len(models))
            models.append(model)
        return links[model.id]

    # The list of models grows as links are found.
    properties = [_swap(_settable(model), Model, link) for model in models]
    return Frame([Plot, *map(type, models[1:])], properties)


def _settable(model: Model) -> dict[str, Any]:
    """The properties that were set. Asked for all, Bokeh would first work out every default."""
    names = model._property_values.keys() | _set_at_birth(model.__class__)
    values = model.query_properties_with_values(
        lambda each: each.name in names and not each.property.readonly, include_defaults=False
    )
    return dict(sorted(values.items()))


@cache
def _set_at_birth(kind: type) -> set[str]:
    """The properties whose defaults are models, such as a figure's toolbar."""
    values = kind().properties_with_values(include_defaults=False, include_undefined=True)
    return {name for name, value in values.items() if isinstance(value, Model)}


class Canvas:
    """The models of a frame, for one page."""

    def __init__(self, frame: Frame) -> None:
        self._models = [kind() for kind in frame.classes]
        self._frame = Frame(frame.classes, [{} for _ in frame.classes])
        self.figure: Plot = self._models[0]
        self.show(frame)

    def fits(self, frame: Frame) -> bool:
        """Whether ``frame`` has the same models, and so can be shown."""
        return frame.classes == self._frame.classes

    def show(self, frame: Frame) -> None:
        """Set the properties in which ``frame`` differs from the one before."""
        for model, old, new in zip(
            self._models, self._frame.properties, frame.properties, strict=True
        ):
            for name in old.keys() - new.keys():
                delattr(model, name)
            for name, value in new.items():
                if name not in old or not _equal(old[name], value):
                    setattr(model, name, _swap(value, _Link, lambda link: self._models[link.index]))
        self._frame = frame


def _swap(value: Any, kind: type, function: Callable[[Any], Any]) -> Any:
    """A copy of nested ``value``, with ``function`` applied to each part of that ``kind``."""
    if isinstance(value, kind):
        return function(value)
    if isinstance(value, dict):
        return {key: _swap(part, kind, function) for key, part in value.items()}
    if isinstance(value, list):
        return [_swap(part, kind, function) for part in value]
    if isinstance(value, tuple):
        return tuple(_swap(part, kind, function) for part in value)
    if isinstance(value, Field | Value):
        return replace(value, transform=_swap(value.transform, kind, function))
    return value


def _equal(a: Any, b: Any) -> bool:
    if a is b or type(a) is type(b) in _PLAIN:  # nearly all of a figure's properties
        return a is b or a == b
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_equal(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_equal, a, b))
    if getattr(a, "ndim", 0) or getattr(b, "ndim", 0):
        a, b = np.asarray(a), np.asarray(b)
        return a.dtype == b.dtype and np.array_equal(a, b, equal_nan=a.dtype.kind == "f")
    return bool(a == b or (a != a and b != b))  # NaN stands for 'unset'
