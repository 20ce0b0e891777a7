"""Serve the workbench, to this machine alone unless told otherwise."""

import asyncio
import gc
import secrets
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from urllib.parse import quote

import panel as pn
from bokeh.application.handlers import Handler
from bokeh.settings import settings
from panel.io.application import build_applications
from panel.io.resources import LOCAL_DIST
from tornado.ioloop import PeriodicCallback
from tornado.web import HTTPError, RequestHandler

from dynnetkit.explore._access import Login
from dynnetkit.explore._engine.stages import attempt
from dynnetkit.explore._login import Gate, cookies_of, gate_of
from dynnetkit.explore._widgets import text
from dynnetkit.explore._workbench import study_file
from dynnetkit.explore._workbench.advice import without_functions
from dynnetkit.explore._workbench.place import Place
from dynnetkit.explore._workbench.saved_result import RESULT
from dynnetkit.explore._workbench.site import Site
from dynnetkit.explore._workbench.visit import PAGES, Visit

_SECONDS_TO_WAIT = 3
_SECONDS_BETWEEN_SWEEPS = 600
_BYTES_AT_A_TIME = 1_000_000


class _NoChosenSessions(Handler):
    """Bokeh lets a link name its session, so whoever wrote the link could see the uploads."""

    def modify_document(self, doc: object) -> None:
        pass

    def process_request(self, request: Any) -> dict[str, Any]:
        if {"bokeh-session-id", "bokeh-token"} & set(request.arguments):
            raise HTTPError(403, "A link cannot name a session.")
        return {}


class _StudyFileHandler(RequestHandler):
    """Sends a study to its owner, packed off the pages' thread."""

    def initialize(self, site: Site) -> None:
        self._site = site

    async def get(self) -> None:
        owner = gate_of(self).owner(cookies_of(self))
        if not owner or not (study := self._site.studies.find(owner, self.get_argument("study"))):
            raise HTTPError(404)
        name = quote(study.name + study_file.ENDING, safe="")
        self.set_header("Content-Type", "application/zip")
        self.set_header("Content-Disposition", f"attachment; filename*=UTF-8''{name}")
        self.set_header("Cache-Control", "no-store")
        with tempfile.TemporaryFile() as file:
            await asyncio.to_thread(study_file.pack, study, file, self._site.given_files(study))
            self.set_header("Content-Length", file.tell())
            file.seek(0)
            while part := file.read(_BYTES_AT_A_TIME):
                self.write(part)
                await self.flush()


def serve(
    site: Site,
    *,
    port: int,
    ready: Callable[[], None],
    login: Login,
    address: str = "127.0.0.1",
    origins: Sequence[str] = (),
    use_xheaders: bool = False,
) -> None:
    """Serve until Ctrl+C or SIGTERM."""
    gate = Gate(login, site.studies.folder / "sign-ins")
    text.reword_advice = without_functions

    def warm() -> None:
        site.explorer(Place("coexpression", site.first_choices), site.shared)[0].compute()

    def sweep() -> None:
        site.sweep()
        gate.sweep()

    sweep()
    first = threading.Thread(target=attempt, args=[warm], daemon=True)
    first.start()
    first.join(_SECONDS_TO_WAIT)  # small data are then ready; large data show progress on the page
    _put_pages_first()

    visits: set[Visit] = set()
    pages = {f"/{route}": _page(site, gate, route, visits) for route in (*PAGES, RESULT)}
    applications = build_applications(pages, title="dynnetkit", location=False)
    for application in applications.values():
        application.add(_NoChosenSessions())
    server = pn.serve(
        applications,
        address=address,
        port=port,
        websocket_origin=[f"localhost:{port}", f"127.0.0.1:{port}", *origins],
        check_unused_sessions_milliseconds=5000,
        show=False,
        start=False,
        verbose=False,
        auth_provider=gate,
        cookie_secret=login.cookie_secret or secrets.token_urlsafe(32),
        extra_patterns=[("/study-file", _StudyFileHandler, {"site": site})],
        use_xheaders=use_xheaders,
    )
    server.start()
    seconds = min(_SECONDS_BETWEEN_SWEEPS, site.studies.lifetime or _SECONDS_BETWEEN_SWEEPS)
    PeriodicCallback(partial(asyncio.to_thread, sweep), 1000 * seconds).start()
    loop = server.io_loop.asyncio_loop
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(loop.stop))
    ready()
    try:
        server.io_loop.start()
    finally:
        for visit in list(visits):
            visit.close()
        site.studies.flush()


def _put_pages_first() -> None:
    gc.freeze()  # or each full collection would stall the pages to walk the libraries' objects
    sys.setswitchinterval(0.001)  # a page waits this long for a job's thread, after every write
    # Bokeh would check each new page for faults, and read its settings anew for each model.
    settings.perform_document_validation.set_value(False)
    settings.simple_ids.set_value(settings.simple_ids())


def _page(site: Site, gate: Gate, route: str, visits: set[Visit]) -> Callable[[], pn.Column]:
    def page() -> pn.Column:
        # A slow browser's session is made again without its page, and would use Panel's website.
        pn.state.curdoc.template_variables["dist_url"] = LOCAL_DIST
        place = Place.from_query(route, pn.state.session_args)
        identify = partial(gate.owner, dict(pn.state.cookies))
        visits.add(visit := Visit(site, place, identify, can_sign_out=gate.login.is_required))

        def end(_: object) -> None:
            visits.discard(visit)
            visit.close()

        pn.state.on_session_destroyed(end)
        return visit.page

    return page
