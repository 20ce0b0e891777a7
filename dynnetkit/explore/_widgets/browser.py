"""What only the browser can do: upload and save files.

Panel's own download widget takes a path on the server.
"""

from base64 import b64encode
from collections.abc import Callable
from typing import Any, ClassVar

import panel_material_ui as pmui
import param
from panel.custom import JSComponent

from dynnetkit.core.work import spans

_MOST_BYTES_IN_A_MESSAGE = 2_000_000  # proxies, such as Binder's, drop longer messages


class FileSaver(JSComponent):
    """Hands files to the browser, and says in a corner of the window how they are coming on."""

    _esm = """
    export function render({model}) {
        const parts = [], note = document.createElement("div")
        let awaited = 0
        note.className = "download-message"
        note.onclick = () => note.remove()
        const say = (text, background) => {
            note.textContent = text
            note.style.cssText = `position: fixed; right: 16px; bottom: 32px; z-index: 9999;
                max-width: 420px; padding: 8px 14px; border-radius: 4px; font: 13px system-ui;
                color: white; background: ${background}`
            document.body.append(note)
        }
        model.on("msg:custom", ({part, name, error}) => {
            if (part !== undefined)
                return parts.push(Uint8Array.from(atob(part), letter => letter.charCodeAt(0)))
            if (name === undefined && error === undefined)
                return awaited++, say("Making the file…", "#263238")
            if (--awaited <= 0) note.remove()
            if (error !== undefined) return say(`${error} (Click to close.)`, "#A84300")
            const href = URL.createObjectURL(new Blob(parts.splice(0)))
            Object.assign(document.createElement("a"), {href, download: name}).click()
            setTimeout(() => URL.revokeObjectURL(href), 60000)
        })
        model.on("remove", () => note.remove())
    }"""

    def announce(self) -> None:
        """Say that a file is being made. ``save`` or ``refuse`` must follow."""
        self._send_msg({})

    def refuse(self, reason: str) -> None:
        self._send_msg({"error": reason})

    def save(self, name: str, content: bytes) -> None:
        for part in spans(len(content), _MOST_BYTES_IN_A_MESSAGE):
            self._send_msg({"part": b64encode(content[part]).decode()})
        self._send_msg({"name": name})


class FileChoice(JSComponent):
    """Asks for one of ``choices``, each [title, ending, label]. It has no state to get stuck in."""

    choices = param.List()

    def on_choice(self, callback: Callable[[str, str], None]) -> None:
        """``callback(title, ending)`` hears each request."""
        self.on_msg(lambda event: callback(*self.choices[int(event.data)][:2]))


class DownloadMenu(FileChoice):
    """An arrow that opens a list of files."""

    _stylesheets: ClassVar = [
        """
    div { position: relative; width: 24px; height: 22px; border-radius: 4px; }
    div:hover, div:focus-within { background: #E1F0F8; }
    svg { margin: 3px 4px; fill: none; stroke: #0072B2; stroke-width: 1.6; }
    select { position: absolute; inset: 0; width: 100%; opacity: 0; cursor: pointer; }
    """
    ]
    _esm = """
    export function render({model}) {
        const box = document.createElement("div")
        box.innerHTML = `<svg width="16" height="16"><path d="M8 1v9M4 6.5l4 4 4-4M2 14h12"/></svg>
            <select title="Download" aria-label="Download"><option hidden></option></select>`
        const menu = box.lastChild
        let group
        model.choices.forEach(([title, ending, label], place) => {
            if (group?.label !== title) menu.append(group = document.createElement("optgroup"))
            group.label = title
            group.append(new Option(label, place))
        })
        menu.onchange = () => {
            model.send_msg(menu.value)
            menu.selectedIndex = 0
        }
        return box
    }"""


class DownloadButtons(FileChoice):
    """A button for each file. The first stands out."""

    _stylesheets: ClassVar = [
        """
    button { font: 500 13px system-ui, sans-serif; padding: 7px 14px; margin: 0 8px 4px 0;
             border: 1px solid #0072B2; border-radius: 4px; cursor: pointer;
             color: #0072B2; background: white; }
    button:first-child { color: white; background: #0072B2; }
    """
    ]
    _esm = """
    export function render({model}) {
        const row = document.createElement("div")
        model.choices.forEach((choice, place) => {
            const button = row.appendChild(document.createElement("button"))
            button.textContent = choice[2]
            button.onclick = () => model.send_msg(String(place))
        })
        return row
    }"""


class KernelLink(JSComponent):
    """Invisible. Makes a notebook send changes to its kernel as a served page would.

    Panel sends the kernel's own changes back to it, and a late echo would undo the user's next
    change. It also packs changes into one message, which the kernel drops whole if one of them
    concerns a figure that has just been replaced. So echoes are left out, and each model gets a
    message of its own.
    """

    _esm = """
    export function render({view}) {
        const link = view.model.document.roots().find(root => root.process_events)
        if (link === undefined) return
        const send = Object.getPrototypeOf(link).process_events.bind(link)
        link.process_events = () => {
            const byModel = new Map()
            for (const event of link._event_buffer.splice(0).filter(event => event.sync)) {
                const model = event.model ?? event
                byModel.set(model, [...byModel.get(model) ?? [], event])
            }
            link._blocked = byModel.size > 0
            for (link._event_buffer of byModel.values()) send()
        }
    }"""


class CatchUp(JSComponent):
    """Invisible. Makes controls and figures follow changes that came while they were being drawn.

    Panel's React controls read their values when drawing starts, and listen for changes only
    once it has ended. A button that was enabled in between would stay disabled. And Bokeh can
    miss that a figure's room has changed, and leave it overlapping its neighbours.
    """

    _esm = """
    const triedHeights = new WeakMap()
    function refitFigures() {
        const plots = [...Bokeh.index.all_views()]
            .filter(view => view.model.type === "Plot" && view.el.isConnected)
        if (!plots.every(plot => plot.layout)) return  // still being built
        for (const plot of plots) {
            const heights = [plot.canvas.bbox.height, plot.bbox.height]
            if (heights[0] !== heights[1] && triedHeights.get(plot) !== heights.join())
                plot.compute_layout()
            triedHeights.set(plot, heights.join())
        }
    }
    export function render({view}) {
        window.dynnetkitRefitting ??= setInterval(refitFigures, 400)
        const models = [...view.model.document.all_models]
        const control = models.find(model => model.type.endsWith("ReactComponent"))
        const kind = control && Object.getPrototypeOf(control), watch = kind?.watch
        if (!watch || kind.catches_up) return
        kind.catches_up = true
        // A table whose tab was left at once is gone before it is built.
        const table = Bokeh.Models["panel.models.tabulator.DataTabulator"]?.prototype.default_view
        for (const name of ["tableInit", "tableBuilt"]) {
            const step = table?.prototype[name]
            if (step) table.prototype[name] = function () { if (this.tabulator) step.call(this) }
        }
        kind.watch = function (view, name, update, is_state) {
            watch.call(this, view, name, update, is_state)
            if (is_state && ![...this.events, ...this.children].includes(name)) update()
        }
    }"""


class LimitedInput(pmui.FileInput):
    """Calls ``receive(name, content)`` for each file of up to ``max_file_size`` bytes.

    The library checks sizes only in the browser, and keeps each file in memory.
    """

    def __init__(self, receive: Callable[[str, bytes], None], **options: Any) -> None:
        super().__init__(**options)
        self._receive, self._most_bytes, self._bytes = receive, self.max_file_size, 0

    def _handle_msg(self, msg: Any) -> None:
        self._bytes += len(msg.get("data", b""))
        if self._bytes <= self._most_bytes:
            super()._handle_msg(msg)
        elif msg["status"] == "finished":
            self._file_buffer.clear()
            self._buffer.clear()
            self._send_msg({"status": "error", "error": "The file is over the limit."})
        if msg["status"] == "finished":
            self._bytes = 0

    def _update_file(self, filename: str, mime_type: str, value: bytes | None) -> None:
        if isinstance(value, bytes):
            self._receive(filename, value)
