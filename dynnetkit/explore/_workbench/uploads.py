"""Receive a visitor's files: in small pieces, straight to disk, within the limits."""

import shutil
from base64 import b64decode
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import panel as pn
import param
from panel.custom import JSComponent

from dynnetkit.core.errors import InputError
from dynnetkit.explore._workbench.choices import Upload, file_name
from dynnetkit.explore._workbench.storage import Studies

_MOST_FILES = 5000


class Arrival:
    """One upload on its way into an owner's ``home``. The browser gives names, never a place."""

    def __init__(
        self, studies: Studies, home: Path, files: list[tuple[str, int]], most_bytes: int
    ) -> None:
        names = tuple(file_name(name) for name, _ in files)
        self._sizes = [int(size) for _, size in files]
        if empty := [name for name, size in zip(names, self._sizes, strict=True) if size <= 0]:
            raise InputError(f"{empty[0]} is empty.")
        if not 0 < len(names) <= _MOST_FILES or len(set(names)) < len(names):
            raise InputError("These files share a name, or are too many. Upload a zip of them.")
        if (total := sum(self._sizes)) > most_bytes:
            raise InputError(
                f"{Upload(home, names)} has {total / 1e6:,.1f} MB, and this server takes "
                f"{most_bytes / 1e6:,.0f} MB. Compress it, as a zip or with gzip."
            )
        studies.check_room(home, total)
        self.upload = Upload(studies.incoming(home), names)

    def write(self, number: int, piece: bytes) -> None:
        """Add to the end of one of the files."""
        if len(piece) > self._sizes[number]:
            raise InputError("The file grew while it was being uploaded.")
        self._sizes[number] -= len(piece)
        with (self.upload.folder / self.upload.names[number]).open("ab") as file:
            file.write(piece)

    @property
    def is_whole(self) -> bool:
        return not any(self._sizes)

    def discard(self) -> None:
        shutil.rmtree(self.upload.folder, ignore_errors=True)


class Slot(JSComponent):
    """A button that uploads, over its explanation or the file in use, and what went wrong.

    ``begin(files)`` gives the ``Arrival``. ``receive`` gets the upload, or ``None`` on "Remove".
    The browser sends a piece when the last is written, so other visitors are served in between.
    """

    caption, note, file, error = (param.String() for _ in range(4))
    multiple = param.Boolean()
    sample = param.List(doc="The name and the text of a small file to learn from.")

    _stylesheets: ClassVar = [
        """
    div { font: 12px/1.3 system-ui, Helvetica, Arial, sans-serif; overflow-wrap: anywhere; }
    label { display: block; padding: 6px; margin-bottom: 2px; text-align: center; cursor: pointer;
            font-size: 13px; font-weight: 500; color: #0072B2; border: 1px solid #7FB8D8;
            border-radius: 4px; position: relative; }
    label:hover, label:focus-within { background: #E1F0F8; }
    input { position: absolute; inset: 0; width: 100%; opacity: 0; cursor: pointer; }
    a, button { font: inherit; color: #0072B2; background: none; border: 0; padding: 0;
                text-decoration: underline; cursor: pointer; white-space: nowrap; }
    progress { width: 100%; }
    .hint { color: #546E7A; }
    .file { font-weight: 600; }
    .refusal { background: #FDECEA; color: #5F2120; border-left: 3px solid #D55E00;
               padding: 2px 8px; margin: 3px 0 0; }
    """
    ]
    _esm = """
    const PIECE = 1_000_000
    const encoded = blob => new Promise((resolve, reject) => {
        const reader = new FileReader()
        reader.onload = () => resolve(reader.result.split(",")[1])
        reader.onerror = reject
        reader.readAsDataURL(blob)
    })
    export function render({model}) {
        const box = document.createElement("div")
        box.innerHTML = `<label><span></span><input type="file"></label><progress hidden></progress>
            <span class="hint"></span><span class="file"></span> <a>Example</a>
            <button>Remove</button><p class="refusal" role="alert"></p>`
        const part = name => box.querySelector(name), input = part("input"), bar = part("progress")
        const show = () => {
            part("label span").textContent = model.caption
            part(".hint").textContent = model.file ? "" : model.note
            part(".file").textContent = model.file
            part(".refusal").textContent = model.error
            part(".refusal").hidden = !model.error
            part("button").hidden = !model.file
            part("a").hidden = Boolean(model.file) || !model.sample.length
        }
        for (const name of ["file", "error"]) model.on(name, show)
        show()
        const [download, text] = model.sample
        Object.assign(part("a"), {download, href: "data:text/plain," + encodeURIComponent(text)})
        part("button").onclick = () => model.send_msg({remove: true})

        let answered
        model.on("msg:custom", ({more}) => answered?.(more))
        const ask = message => new Promise(resolve => {
            answered = resolve
            model.send_msg(message)
        })
        async function send(files) {
            Object.assign(bar, {max: files.reduce((sum, {size}) => sum + size, 1), value: 0})
            if (!await ask({files: files.map(({name, size}) => [name, size])})) return
            for (const [number, file] of files.entries())
                for (let start = 0; start < file.size; start += PIECE) {
                    const piece = file.slice(start, start + PIECE)
                    if (!await ask({number, piece: await encoded(piece)})) return
                    bar.value += piece.size
                }
        }
        input.multiple = model.multiple
        input.onchange = async () => {
            const files = [...input.files]
            if (!files.length) return
            bar.hidden = false
            input.disabled = true
            await send(files).catch(() => model.send_msg({unreadable: true}))
            bar.hidden = true
            Object.assign(input, {disabled: false, value: ""})
        }
        return box
    }"""

    def __init__(
        self,
        name: str,
        begin: Callable[[list[tuple[str, int]]], Arrival],
        receive: Callable[[Upload | None], None],
        **look: Any,
    ) -> None:
        super().__init__(sizing_mode="stretch_width", margin=(6, 10, 3, 10), **look)
        self._slot, self._begin, self._receive = name, begin, receive
        self._arrival: Arrival | None = None
        self.on_msg(lambda event: self.hear(event.data))

    def control(self) -> pn.Column:
        return pn.Column(self, sizing_mode="stretch_width", css_classes=[f"control-{self._slot}"])

    def hear(self, message: dict[str, Any]) -> None:
        """Act on one message of the browser's, and say whether it should send more."""
        try:
            self._act(message)
        except (InputError, OSError) as error:
            if self._arrival:
                self._arrival.discard()
            self._arrival = None
            reason = error if isinstance(error, InputError) else f"Not kept: {error.strerror}."
            self.error = f"{reason} {self.file} is still in use." if self.file else str(reason)
        self._send_msg({"more": self._arrival is not None})

    def _act(self, message: dict[str, Any]) -> None:
        self.error = ""
        if "remove" in message:
            self._receive(None)
        elif "files" in message:
            self._arrival = self._begin(message["files"])
        elif "unreadable" in message:
            raise InputError("The browser could not read the file.")
        elif arrival := self._arrival:
            arrival.write(message["number"], b64decode(message["piece"]))
            if arrival.is_whole:
                self._receive(arrival.upload)
                self._arrival = None
