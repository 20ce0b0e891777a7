"""Know each visitor: by their browser, and by a sign-in if the server asks for one.

A sign-in is a random ticket in a cookie, which counts only while the server keeps its stub. So
signing out ends it for every copy of the cookie, and a restart does not.
"""

import hashlib
import re
import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import panel as pn
from bokeh.server.auth_provider import AuthProvider
from jinja2 import Template
from panel.auth import OAuthProvider
from panel.util import decode_token
from tornado.web import HTTPError, RequestHandler
from tornado.websocket import WebSocketHandler

from dynnetkit.core.errors import InputError
from dynnetkit.explore._access import Login

_BROWSER, _TICKET = "dynnetkit-browser", "dynnetkit-sign-in"
_DAYS_SIGNED_IN, _DAYS_A_BROWSER_IS_KNOWN = 1, 400  # browsers keep no cookie for longer
_PAGE = Path(__file__).with_name("login.html")  # Panel's own pages fetch from its website
_A_PATH_HERE = re.compile(r"/(?![/\\])[!-~]*")


class Gate(AuthProvider):
    """Bokeh asks it about every request. The stubs of sign-ins are kept in ``folder``."""

    def __init__(self, login: Login, folder: Path) -> None:
        self.login, self._folder = login, folder
        self._login_handler = None
        if login.is_required:
            folder.mkdir(mode=0o700, exist_ok=True)
            handler = _provider_handler(login.oauth) if login.oauth else _PasswordHandler
            self._login_handler = handler
        super().__init__()

    def owner(self, cookies: Mapping[str, str]) -> str | None:
        """Whose studies these cookies open, or ``None`` if they open none."""
        name = self._signed_in(cookies) if self.login.is_required else ""
        if name is None:
            return None
        if self.login.proves_names:
            return f"{(self.login.oauth or {}).get('oauth_provider', 'user')} {name}"
        return f"browser {cookies[_BROWSER]}" if cookies.get(_BROWSER) else None

    def sign_in(self, handler: RequestHandler, name: str) -> None:
        ticket = secrets.token_urlsafe(32)
        self._stub(ticket).write_text(f"{self._seal(ticket, name)} {name}", "utf-8")
        _set_cookie(handler, _TICKET, ticket, _DAYS_SIGNED_IN)

    def sign_out(self, handler: RequestHandler) -> None:
        self._stub(handler.get_cookie(_TICKET) or "").unlink(missing_ok=True)
        for name in (_TICKET, "user", "id_token", "access_token", "refresh_token", "oauth_expiry"):
            handler.clear_cookie(name)

    def sweep(self) -> None:
        """Remove the stubs of sign-ins that have run out."""
        for stub in self._folder.glob("*.stub"):
            with suppress(OSError):
                if _is_old(stub):
                    stub.unlink()

    @property
    def get_user(self) -> Callable[[RequestHandler], str | None]:
        return self._visitor

    @property
    def login_url(self) -> str:
        return "/login"

    @property
    def login_handler(self) -> type[RequestHandler] | None:
        return self._login_handler

    @property
    def logout_url(self) -> str:
        return "/logout"

    @property
    def logout_handler(self) -> type[RequestHandler] | None:
        return _SignOutHandler if self.login.is_required else None

    def _visitor(self, handler: RequestHandler) -> str | None:
        if not isinstance(handler, WebSocketHandler) and "/static/" not in handler.request.path:
            browser = handler.get_cookie(_BROWSER) or ""
            if not re.fullmatch("[0-9a-f]{64}", browser):
                browser = secrets.token_hex(32)
                handler.request.cookies[_BROWSER] = browser  # type: ignore[assignment]
            _set_cookie(handler, _BROWSER, browser, _DAYS_A_BROWSER_IS_KNOWN)
        return self._signed_in(cookies_of(handler)) if self.login.is_required else "visitor"

    def _signed_in(self, cookies: Mapping[str, str]) -> str | None:
        ticket = cookies.get(_TICKET, "")
        with suppress(OSError):
            seal, _, name = (stub := self._stub(ticket)).read_text("utf-8").partition(" ")
            if seal == self._seal(ticket, name) and self.login.admits(name) and not _is_old(stub):
                return name
        return None

    def _stub(self, ticket: str) -> Path:
        return self._folder / f"{_digest(ticket)}.stub"

    def _seal(self, ticket: str, name: str) -> str:
        """Ends a sign-in when its password, or the provider, is changed."""
        oauth = self.login.oauth or {}
        return _digest(f"{ticket} {oauth.get('oauth_key') or self.login.password_of(name)}")


def cookies_of(handler: RequestHandler) -> dict[str, str]:
    return {name: cookie.value for name, cookie in handler.request.cookies.items()}


def gate_of(handler: Any) -> Gate:
    return handler.application.auth_provider


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _is_old(stub: Path) -> bool:
    return time.time() - stub.stat().st_mtime > _DAYS_SIGNED_IN * 86_400


def _set_cookie(handler: RequestHandler, name: str, value: str, days: int) -> None:
    secure: dict[str, Any] = {"secure": True} if handler.request.protocol == "https" else {}
    handler.set_cookie(name, value, expires_days=days, httponly=True, samesite="Lax", **secure)


def _show(handler: RequestHandler, **parts: str) -> None:
    handler.set_header("Cache-Control", "no-store")
    handler.finish(Template(_PAGE.read_text("utf-8")).render(parts))


class _PasswordHandler(RequestHandler):
    """The form posts to its own address, so the link that was followed outlasts a mistake."""

    def get(self) -> None:
        _show(self)

    def post(self) -> None:
        gate, name = gate_of(self), self.get_body_argument("username", "")
        typed, right = self.get_body_argument("password", "", False), gate.login.password_of(name)
        if not (name and right and secrets.compare_digest(typed.encode(), right.encode())):
            _show(self, errormessage="Invalid name or password.", name=name)
            return
        gate.sign_in(self, name)
        link = self.get_query_argument("next", "/")
        self.redirect("." + (link if _A_PATH_HERE.fullmatch(link) else "/"))


class _SignOutHandler(RequestHandler):
    def get(self) -> None:
        gate_of(self).sign_out(self)
        _show(self, notice="You have signed out.")


def _provider_handler(settings: Mapping[str, str]) -> type[RequestHandler]:
    """Panel's handler for the provider, which then signs in only those who are listed."""
    for name, value in settings.items():
        if name == "oauth_encryption_key":
            _encrypt_tokens(value)
        else:
            setattr(pn.config, name, value)
    provider: Any = OAuthProvider(login_template=str(_PAGE)).login_handler

    class Handler(provider):
        def set_secure_cookie(self, name: str, value: Any, **options: Any) -> None:
            """Panel notes the account, and then its claims, once the provider has vouched."""
            if name == "user":
                self.account = str(value)
                if not gate_of(self).login.admits(self.account):
                    raise HTTPError(403, "%s is not on this server's list.", self.account)
            elif name == "id_token":
                token = (
                    pn.state.encryption.decrypt(value).decode() if pn.state.encryption else value
                )
                if decode_token(token, signed="." in token).get("email_verified") in (
                    False,
                    "false",
                ):
                    raise HTTPError(403, "The provider has not verified %s.", self.account)
                gate_of(self).sign_in(self, self.account)
            self.set_signed_cookie(name, value, **options)

        def write_error(self, status_code: int, **details: Any) -> None:
            error = details["exc_info"][1]
            reason = error.log_message % error.args if status_code == 403 else "Signing in failed."
            _show(self, notice=reason)

    return Handler


def _encrypt_tokens(key: str) -> None:
    try:
        from cryptography.fernet import Fernet

        pn.state.encryption = Fernet(key)
    except (ImportError, ValueError) as error:
        raise InputError(f"--oauth-encryption-key cannot be used: {error}") from error
