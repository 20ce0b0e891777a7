"""Who may reach a server: Panel's logins, and the names under which it is visited."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from dynnetkit.core.errors import InputError

LOGIN_OPTIONS = {
    "basic_auth": "a password, or a JSON file of names and passwords",
    "oauth_provider": "such as github, google or azure",
    "oauth_key": "the client id",
    "oauth_secret": "the client secret",
    "oauth_redirect_uri": "where the provider sends visitors back to",
    "oauth_encryption_key": "encrypts the tokens in cookies; needs the package cryptography",
    "cookie_secret": "keeps visitors logged in across restarts (default: random)",
}
_LOGIN_PAGE = str(Path(__file__).with_name("login.html"))
_NEEDED_FOR_OAUTH = ("oauth_provider", "oauth_key", "oauth_secret")


def flag(option: str) -> str:
    """An option as it is typed."""
    return f"--{option.replace('_', '-')}"


def checked_login(options: Mapping[str, str | None]) -> dict[str, str]:
    """The ``LOGIN_OPTIONS`` that were given. With only some of them, Panel would let anyone in."""
    given = {name: value for name in LOGIN_OPTIONS if (value := options[name]) is not None}
    if empty := [name for name, value in given.items() if not value]:
        raise InputError(f"{flag(empty[0])} is empty.")
    if any(name.startswith("oauth") for name in given):
        if lacking := [flag(name) for name in _NEEDED_FOR_OAUTH if name not in given]:
            raise InputError(f"A login by OAuth also needs {' and '.join(lacking)}.")
        if "basic_auth" in given:
            raise InputError("Choose either --basic-auth or OAuth.")
    secret = given.get("basic_auth", "")
    if secret.lower().endswith(".json") and not Path(secret).is_file():
        raise InputError(f"There is no file {secret}; its name would have become the password.")
    if secret:  # Panel's own pages would fetch a logo from its website
        given |= {"login_template": _LOGIN_PAGE, "logout_template": _LOGIN_PAGE}
    return given


def checked_origins(names: Iterable[str]) -> list[str]:
    """Each name as HOST or HOST:PORT, also if it was pasted from a browser's address bar.

    >>> checked_origins(["https://class.example.org/", "lab:5006"])
    ['class.example.org', 'lab:5006']
    """
    origins = [re.sub(r"^https?://|/$", "", name) for name in names]
    for origin in origins:
        if not re.fullmatch(r"[^:/\s]+(:\d+)?", origin):
            raise InputError(f"{origin!r} is not a host's name or IPv4 address, with any port.")
    return origins
