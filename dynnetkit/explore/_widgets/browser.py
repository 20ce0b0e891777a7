"""What only the browser can do: upload and save files, and change its address.

Panel's own download widget takes a path on the server, and its location adds a step to the
browser's history at every move of a slider.
"""

from base64 import b64encode
from collections.abc import Callable
from typing import Any

import panel_material_ui as pmui
import param
from panel.custom import JSComponent

from dynnetkit.core.work import spans

_MOST_BYTES_IN_A_MESSAGE = 2_000_000  # proxies, such as Binder's, drop longer messages


class FileSaver(JSComponent):
    """Invisible. ``save`` hands a file to the browser."""

    _esm = """
    export function render({model}) {
        const parts = []
        model.on("msg:custom", ({part, name}) => {
            if (name === undefined)
                return parts.push(Uint8Array.from(atob(part), letter => letter.charCodeAt(0)))
            const href = URL.createObjectURL(new Blob(parts.splice(0)))
            Object.assign(document.createElement("a"), {href, download: name}).click()
            setTimeout(() => URL.revokeObjectURL(href), 60000)
        })
    }"""

    def save(self, name: str, content: bytes) -> None:
        for part in spans(len(content), _MOST_BYTES_IN_A_MESSAGE):
            self._send_msg({"part": b64encode(content[part]).decode()})
        self._send_msg({"name": name})


class AddressBar(JSComponent):
    """Invisible. The browser shows ``address``, which is relative, without loading it."""

    address = param.String()

    _esm = """
    export function render({model}) {
        const show = () => model.address && history.replaceState(null, "", model.address)
        model.on("address", show)
        show()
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
