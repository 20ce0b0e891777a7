"""Hand out the course's notebooks."""

from pathlib import Path

import dynnetkit as dnk

_PACKAGE = Path(dnk.__file__).parent


def copy_course(folder: Path) -> tuple[list[Path], list[Path]]:
    """Copy the notebooks that ``folder`` lacks. Returns those copied, and those it had."""
    # A wheel carries the notebooks inside the package; a checkout has them beside it.
    notebooks = [*_PACKAGE.glob("notebooks/*.ipynb")] or _PACKAGE.parent.glob("notebooks/*.ipynb")
    copied, kept = [], []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for notebook in sorted(notebooks):
            try:
                with (target := folder / notebook.name).open("xb") as file:
                    file.write(notebook.read_bytes())
                copied.append(target)
            except FileExistsError:
                kept.append(target)
    except OSError as error:
        raise dnk.InputError(f"Cannot copy the course to {folder}: {error.strerror}.") from error
    return copied, kept
