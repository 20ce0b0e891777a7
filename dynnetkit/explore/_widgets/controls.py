"""Widgets for an explorer's settings, each over its one-line explanation."""

from typing import Any

import panel as pn
import panel_material_ui as pmui
import param

from dynnetkit.explore._widgets.text import markup, text_pane
from dynnetkit.plot._style import BLUE

THEME = {
    "palette": {"primary": {"main": BLUE}},
    "typography": {"fontSize": 12.5, "fontFamily": "system-ui, Helvetica, Arial, sans-serif"},
    "components": {
        "MuiTab": {
            "styleOverrides": {
                "root": {
                    "textTransform": "none",
                    "minHeight": 36,
                    "minWidth": 0,
                    "padding": "10px 12px",
                }
            }
        },
        "MuiTabs": {"styleOverrides": {"root": {"minHeight": 36}}},
    },
}
# Options for every material widget.
LOOK = {
    "theme_config": THEME,
    "size": "small",
    "sizing_mode": "stretch_width",
    "description": "",
    "margin": (6, 10, 0, 10),
}
IN_A_TAB = {"width": 250, "sizing_mode": "fixed"}  # for a control outside the sidebar
_MILLISECONDS_TO_SETTLE = 8  # enough to merge the steps of a drag that queued behind a drawing
_WIDGETS = {
    param.Integer: pmui.IntSlider,
    param.Number: pmui.FloatSlider,
    param.Selector: pmui.Select,
    param.Boolean: pmui.Switch,
    param.String: pmui.TextInput,
}


def control(setting: param.Parameter, kind: Any = None, **options: Any) -> pn.Column:
    """The usual widget for ``setting``, or one of ``kind``. Its ``doc`` is the explanation."""
    kind = kind or _WIDGETS[type(setting)]
    if isinstance(setting, param.Number):
        options.setdefault("margin", (0, 12, -8, 12))
    return explained(kind.from_param(setting, **LOOK | options), setting.doc, setting.name)


class _Choice:
    """A control whose options come from the data or a result. Labels are shown as plain text."""

    def __init__(self, setting: param.Parameter, widget: Any, *above: Any) -> None:
        self._owner, self._name, self._widget = setting.owner, setting.name, widget
        self.options: dict[str, Any] = {}
        self._pane = explained(widget, setting.doc, setting.name, *above)
        widget.param.watch(self._picked, "value")
        self._owner.param.watch(self._follow, self._name)

    def offer(self, options: dict[str, Any]) -> None:
        """Replace the options, label to value. If the setting is not one, it takes the first."""
        self.options = options
        self._show(self._label() or next(iter(options), None))
        self._picked()

    def _show(self, label: str | None) -> None:
        raise NotImplementedError

    def _shown(self) -> str | None:
        raise NotImplementedError

    def _label(self) -> str | None:
        setting = getattr(self._owner, self._name)
        return next((label for label, value in self.options.items() if value == setting), None)

    def _picked(self, *_: object) -> None:
        if (label := self._shown()) in self.options:
            setattr(self._owner, self._name, self.options[label])

    def _follow(self, *_: object) -> None:
        self._show(self._label() or self._shown())

    def __panel__(self) -> pn.Column:
        return self._pane


class SteadySelect(pmui.Select):
    """Ignores a click on an option that was replaced while the click was on its way."""

    def _process_property_change(self, props: dict[str, Any]) -> dict[str, Any]:
        if props.get("value", self.value) not in self.labels:
            props = {name: value for name, value in props.items() if name != "value"}
            self.param.trigger("value")  # so that the browser shows the real choice again
        return super()._process_property_change(props)


class Menu(_Choice):
    """A drop-down list of what it is offered."""

    def __init__(self, setting: param.Parameter) -> None:
        super().__init__(setting, SteadySelect(label=setting.label, disabled=True, **LOOK))

    def _show(self, label: str | None) -> None:
        labels = list(self.options)
        if labels != self._widget.options:
            self._widget.param.update(options=labels, value=label, disabled=not labels)
        self._widget.value = label

    def _shown(self) -> str | None:
        return self._widget.value


class Player(_Choice):
    """A slider with a play button, which steps through what it is offered, such as times."""

    def __init__(self, setting: param.Parameter, seconds_per_step: float = 0.8) -> None:
        self._title, self._caption = setting.label, text_pane(margin=(4, 12, -6, 12))
        slider = pmui.Player(
            variant="minimal",
            loop_policy="loop",
            interval=round(1000 * seconds_per_step),
            width=None,
            **LOOK | {"margin": (0, 16, -4, 4)},
        )
        super().__init__(setting, slider, self._caption)

    def _show(self, label: str | None) -> None:
        labels = list(self.options)
        self._caption.object = markup("label", f"{self._title}: {label or 'none'}")
        self._widget.param.update(
            end=max(len(labels) - 1, 1),
            value=0 if label is None else labels.index(label),
            disabled=len(labels) < 2,
        )

    def _shown(self) -> str | None:
        return dict(enumerate(self.options)).get(self._widget.value)


def explained(widget: Any, explanation: str, name: str, *above: Any) -> pn.Column:
    """``widget`` over its explanation. Browser tests find it by the class ``control-<name>``."""
    return pn.Column(
        *above,
        prompt(widget),
        text_pane(markup("note", explanation), margin=(1, 10, 6, 10)),
        sizing_mode="stretch_width",
        css_classes=[f"control-{name}"],
    )


def prompt(widget: Any) -> Any:
    """``widget``, heard almost at once. Panel would wait up to 50 ms for further changes."""
    widget._debounce = _MILLISECONDS_TO_SETTLE
    return widget


def heading(title: str) -> pn.pane.HTML:
    """The title of a group of controls."""
    return text_pane(markup("heading", title), margin=(8, 10, 2, 10))
