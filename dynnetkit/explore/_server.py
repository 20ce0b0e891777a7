"""Serve the workbench, to this machine alone unless told otherwise."""

import gc
import secrets
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

import panel as pn
from bokeh.application.handlers import Handler
from bokeh.settings import settings
from panel.io.application import build_applications
from panel.io.resources import LOCAL_DIST
from tornado.web import HTTPError

from dynnetkit.core.errors import InputError
from dynnetkit.explore._engine.stages import attempt
from dynnetkit.explore._workbench.place import Place
from dynnetkit.explore._workbench.site import Site
from dynnetkit.explore._workbench.visit import PAGES, Visit

_SECONDS_TO_WAIT = 3


class _NoChosenSessions(Handler):
    """Bokeh lets a link name its session, so whoever wrote the link could see the uploads."""

    def modify_document(self, doc: object) -> None:
        pass

    def process_request(self, request: Any) -> dict[str, Any]:
        if {"bokeh-session-id", "bokeh-token"} & set(request.arguments):
            raise HTTPError(403, "A link cannot name a session.")
        return {}


def serve(
    site: Site,
    *,
    port: int,
    ready: Callable[[], None],
    address: str = "127.0.0.1",
    origins: Sequence[str] = (),
    oauth_encryption_key: str | None = None,
    **options: Any,
) -> None:
    """Serve until interrupted. ``options`` are those of ``panel.serve``."""
    if oauth_encryption_key:
        _encrypt_tokens(oauth_encryption_key)

    def warm() -> None:
        site.explorer(Place("coexpression"), site.shared)[0].compute()

    first = threading.Thread(target=attempt, args=[warm], daemon=True)
    first.start()
    first.join(_SECONDS_TO_WAIT)  # small data are then ready; large data show progress on the page
    _put_pages_first()

    pages = {f"/{route}": _page(site, route) for route in PAGES}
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
        **{"cookie_secret": secrets.token_urlsafe(32)} | options,
    )
    server.start()
    ready()
    server.io_loop.start()


def _encrypt_tokens(key: str) -> None:
    """``panel.serve`` takes this key too, but some versions ignore it."""
    try:
        from cryptography.fernet import Fernet

        pn.state.encryption = Fernet(key)
    except (ImportError, ValueError) as error:
        raise InputError(f"--oauth-encryption-key cannot be used: {error}") from error


def _put_pages_first() -> None:
    gc.freeze()  # or each full collection would stall the pages to walk the libraries' objects
    sys.setswitchinterval(0.001)  # a page waits this long for a job's thread, after every write
    # Bokeh would check each new page for faults, and read its settings anew for each model.
    settings.perform_document_validation.set_value(False)
    settings.simple_ids.set_value(settings.simple_ids())


def _page(site: Site, route: str) -> Callable[[], pn.Column]:
    def page() -> pn.Column:
        # A slow browser's session is made again without its page, and would use Panel's website.
        pn.state.curdoc.template_variables["dist_url"] = LOCAL_DIST
        visit = Visit(site, Place.from_query(route, pn.state.session_args))
        pn.state.on_session_destroyed(lambda _: visit.close())
        return visit.page

    return page
