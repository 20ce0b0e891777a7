"""The ``dynnetkit`` command."""

import argparse
import errno
import subprocess
import sys
import warnings
import webbrowser
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

import dynnetkit as dnk
from dynnetkit.core.errors import check_number, count
from dynnetkit.explore._access import LOGIN_OPTIONS, checked_login, checked_origins, flag
from dynnetkit.explore._rehearsal import (
    compiling_meanwhile,
    note_as_compiled,
    rehearse,
    rehearse_other_data,
)
from dynnetkit.explore._workbench.study import Given, Study

_DAYS_KEPT = 30
_UPLOADS_FOR_EACH = 10  # a visitor's room, in files of the largest size
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    options = _parser().parse_args(arguments)
    warnings.formatwarning = lambda message, *_, **__: f"Caution: {message}\n"
    try:
        return options.run(options) or 0
    except dnk.InputError as error:
        print(f"dynnetkit: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dynnetkit", description="See how gene networks are wired, rewire and tip."
    )
    parser.add_argument("--version", action="version", version=dnk.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="open the explorers in a browser")
    serve.set_defaults(run=_serve)
    serve.add_argument("file", nargs="?", help="an expression table (default: simulated data)")
    serve.add_argument("--samples", metavar="SHEET", help="a sheet with one row per sample")
    serve.add_argument("--genes", choices=["rows", "columns"], help="where the table has its genes")
    serve.add_argument("--port", type=int, default=5006, metavar="N", help="default: 5006")
    serve.add_argument("--no-browser", action="store_true", help="do not open a browser")
    add = serve.add_argument_group("serving a class").add_argument
    add("--address", default="127.0.0.1", help="where to listen (default: this machine only)")
    add(
        "--allow-websocket-origin",
        action="append",
        default=[],
        metavar="HOST[:PORT]",
        help="the name by which visitors reach the server; may be repeated",
    )
    add("--use-xheaders", action="store_true", help="trust the X-Forwarded headers of a proxy")
    add("--max-upload", type=int, default=200, metavar="MB", help="for each file (default: 200)")
    add("--max-genes", type=int, default=20_000, metavar="N", help="of an upload (default: 20000)")
    add("--cache", type=int, metavar="MB", help="for examples, and as much again for uploads")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler for permutations and chains")
    add("--studies", metavar="FOLDER", help="where visitors' studies are kept")
    add(
        "--keep-days",
        type=float,
        metavar="N",
        help=f"delete studies unused for this long; 0 never does (default: {_DAYS_KEPT} on a "
        "shared server, else 0)",
    )
    login = serve.add_argument_group("signing in")
    for name, explanation in LOGIN_OPTIONS.items():
        login.add_argument(flag(name), metavar="TEXT", help=explanation)
    login.add_argument(
        "--oauth-allow",
        action="append",
        default=[],
        metavar="NAME|@DOMAIN",
        help="an account or e-mail domain that may sign in; may be repeated",
    )

    lab = commands.add_parser("lab", help="copy the course to a folder and open JupyterLab")
    lab.set_defaults(run=_lab)
    lab.add_argument("folder", nargs="?", default="dynnetkit-course", help="default: %(default)s")
    lab.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8888")
    lab.add_argument("--no-browser", action="store_true", help="do not open a browser")
    lab.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")

    prepare = commands.add_parser("prepare", help="fetch the data and compile, before a class")
    prepare.set_defaults(run=_prepare)
    prepare.add_argument("--no-data", action="store_true", help="only compile")
    return parser


def _serve(options: argparse.Namespace) -> None:
    check_number("--port", options.port, 1, 65535)
    for name in ("max_upload", "max_genes", "cache"):
        if (limit := getattr(options, name)) is not None:
            check_number(flag(name), limit, 1)
    if options.keep_days is not None:
        check_number("--keep-days", options.keep_days, 0, 100_000)
    host = "localhost" if options.address in ("127.0.0.1", "0.0.0.0") else options.address
    origins = checked_origins([f"{host}:{options.port}", *options.allow_websocket_origin])
    login = checked_login(vars(options))
    given = _given(options)

    from dynnetkit.explore._server import serve
    from dynnetkit.explore._workbench.site import Limits, Site
    from dynnetkit.explore._workbench.storage import Studies, usual_folder

    limits = Limits(options.max_upload, options.max_genes, options.cache)
    is_shared = bool(
        options.address not in _LOOPBACK or options.allow_websocket_origin or login.is_required
    )
    usual_days = _DAYS_KEPT if is_shared else 0
    studies = Studies(
        Path(options.studies) if options.studies else usual_folder(),
        days=usual_days if options.keep_days is None else options.keep_days,
        quota=_UPLOADS_FOR_EACH * options.max_upload * 10**6 if is_shared else None,
    )
    executor = _cluster(options.scheduler) if options.scheduler else None
    site = Site(studies, limits, executor, given)
    url = f"http://{host}:{options.port}/{'coexpression' if given else ''}"

    def ready() -> None:
        print(f"Open {url} (Ctrl+C stops). Studies are kept in {studies.folder}", flush=True)
        if not options.no_browser:
            webbrowser.open(url)

    try:
        with compiling_meanwhile():
            serve(
                site,
                port=options.port,
                ready=ready,
                address=options.address,
                origins=origins,
                use_xheaders=options.use_xheaders,
                login=login,
            )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise dnk.InputError(
                f"Port {options.port} is in use. Choose another with --port."
            ) from error
        raise dnk.InputError(f"Cannot listen on {options.address}: {error}.") from error


def _given(options: argparse.Namespace) -> Given | None:
    """The data on the command line. If they are unusable, that is said here, not in the browser."""
    from dynnetkit.coexpression._wgcna.usable_genes import usable_part

    if options.file is None:
        if options.samples is not None:
            raise dnk.InputError("--samples describes a FILE, but none was given.")
        return None
    reading = {"samples": options.samples, "genes": options.genes}
    study = Study().call("expr", "read_expression", options.file, **reading)
    usable_part(study.data["expr"])
    return Given(study, {"table": options.file, "sheet": options.samples}, options.genes)


def _cluster(address: str) -> Executor:
    try:
        from dask.distributed import Client

        return Client(address, timeout=10, set_as_default=False).get_executor(pure=False)
    except ImportError as error:
        raise dnk.InputError("--scheduler needs Dask: pip install 'dynnetkit[dask]'.") from error
    except (OSError, ValueError) as error:
        raise dnk.InputError(f"No Dask scheduler answers at {address}: {error}") from error


def _lab(options: argparse.Namespace) -> int:
    from dynnetkit.explore._course import copy_course

    command = [sys.executable, "-m", "jupyterlab"]
    if options.port is not None:
        check_number("--port", options.port, 1, 65535)
        command += [f"--port={options.port}", "--port-retries=0"]
    if options.no_browser:
        command.append("--no-browser")
    folder = Path(options.folder).expanduser()
    copied, kept = copy_course(folder)
    print(f"Copied {count(len(copied), 'notebook')} to {folder}, and left {len(kept)} untouched.")
    if options.copy_only:
        return 0
    with compiling_meanwhile():
        return subprocess.call(command, cwd=folder)


def _prepare(options: argparse.Namespace) -> None:
    from dynnetkit.explore._workbench.routes import ROUTES

    for route, about in ROUTES.items():
        print(f"Compiling: {about.label}", flush=True)
        rehearse(route)
    rehearse_other_data()
    note_as_compiled()
    if not options.no_data:
        print("Fetching the example data", flush=True)
        dnk.datasets.fetch_all()
    print("Ready.")


if __name__ == "__main__":
    sys.exit(main())
