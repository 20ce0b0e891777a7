"""A visitor's files: kept in a folder of their own, within a limit, until the visitor leaves."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import panel as pn
import panel_material_ui as pmui
import param

from dynnetkit.explore._widgets.browser import LimitedInput
from dynnetkit.explore._widgets.controls import LOOK
from dynnetkit.explore._widgets.text import markup, text_pane

_PLAIN_BUTTON = {"variant": "outlined", "sx": {"textTransform": "none"}}


@dataclass(frozen=True, repr=False)
class Upload:
    """Opens as its path on the server, but is written in Python as the name that its owner gave."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return repr(self.path.name)


class Locker:
    """Holds one file for each slot. The browser supplies contents and a name, never a place."""

    def __init__(self, most_bytes: int) -> None:
        self.most_bytes = most_bytes
        self._folders: dict[str, tempfile.TemporaryDirectory] = {}

    def put(self, slot: str, name: str, content: bytes) -> Upload:
        self.remove(slot)
        self._folders[slot] = folder = tempfile.TemporaryDirectory(prefix="dynnetkit-upload-")
        # The end of the name is kept, for it tells the format.
        last_part = re.split(r"[/\\]", name)[-1].encode()[-200:].decode(errors="ignore")
        path = Path(folder.name, re.sub(r"[\x00-\x1f]", "", last_part).lstrip(".") or "upload")
        path.write_bytes(content)
        return Upload(path)

    def remove(self, slot: str) -> None:
        if folder := self._folders.pop(slot, None):
            folder.cleanup()

    def close(self) -> None:
        for slot in list(self._folders):
            self.remove(slot)


def slot(setting: param.Parameter, locker: Locker) -> pn.Column:
    """A button that uploads a file into ``setting``, over its explanation or the file's name."""
    owner, name = setting.owner, setting.name
    choose = LimitedInput(
        lambda filename, content: setattr(owner, name, locker.put(name, filename, content)),
        label=setting.label,
        uploaded_label=setting.label,
        max_file_size=locker.most_bytes,
        chunk_size=2_000_000,
        **LOOK | _PLAIN_BUTTON,
    )
    remove = pmui.Button(
        label="Remove",
        on_click=lambda _: setattr(owner, name, None),
        **LOOK | _PLAIN_BUTTON | {"variant": "text", "sizing_mode": None, "margin": (6, 6, 0, 0)},
    )
    note = text_pane(margin=(1, 10, 2, 10))

    def show(*_: object) -> None:
        upload = getattr(owner, name)
        remove.visible = upload is not None
        note.object = markup("file", upload.path.name) if upload else markup("note", setting.doc)
        if upload is None:
            locker.remove(name)

    show()
    owner.param.watch(show, name)
    row = pn.Row(choose, remove, sizing_mode="stretch_width")
    return pn.Column(row, note, sizing_mode="stretch_width", css_classes=[f"control-{name}"])
