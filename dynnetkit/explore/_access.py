"""The options that say who may reach a server, and under which names it is visited."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dynnetkit.core.errors import InputError, check_choice

LOGIN_OPTIONS = {
    "basic_auth": "a password, or a JSON file of names and passwords",
    "oauth_provider": "such as github, google or azure",
    "oauth_key": "the client id",
    "oauth_secret": "the client secret",
    "oauth_redirect_uri": "where the provider sends visitors back to",
    "oauth_encryption_key": "encrypts the tokens in cookies; needs the package cryptography",
    "cookie_secret": "signs the cookies of OAuth (default: random)",
}
_NEEDED_FOR_OAUTH = ("oauth_provider", "oauth_key", "oauth_secret")


@dataclass(frozen=True, repr=False)
class Login:
    """``passwords`` is one for everyone, or one for each name. ``oauth`` holds Panel's settings.

    ``allowed`` lists the accounts and the @domains that OAuth admits.
    """

    passwords: str | Mapping[str, str] = ""
    oauth: Mapping[str, str] | None = None
    allowed: tuple[str, ...] = ()
    cookie_secret: str = ""

    @property
    def is_required(self) -> bool:
        return bool(self.passwords or self.oauth)

    @property
    def proves_names(self) -> bool:
        """With one password for everyone, a visitor can give any name."""
        return self.is_required and not (self.passwords and isinstance(self.passwords, str))

    def password_of(self, name: str) -> str | None:
        return self.passwords if isinstance(self.passwords, str) else self.passwords.get(name)

    def admits(self, name: str) -> bool:
        """Whether this name may come in, once it is proved.

        >>> login = Login(oauth={"oauth_provider": "google"}, allowed=("@lab.example",))
        >>> login.admits("Head@Lab.example"), login.admits("head@otherlab.example")
        (True, False)
        """
        if not self.oauth:
            return self.password_of(name) is not None
        account, at, domain = name.lower().rpartition("@")
        return name.lower() in self.allowed or bool(account and at + domain in self.allowed)


def flag(option: str) -> str:
    """An option as it is typed."""
    return f"--{option.replace('_', '-')}"


def checked_login(options: Mapping[str, Any]) -> Login:
    """The login that the ``LOGIN_OPTIONS`` ask for, or else Panel's environment variables."""
    stated = {
        name: os.environ.get(_variable(name)) if options[name] is None else options[name]
        for name in LOGIN_OPTIONS
    }
    given = {name: value for name, value in stated.items() if value is not None}
    if empty := [name for name, value in given.items() if not value]:
        name = empty[0]
        raise InputError(f"{_variable(name) if options[name] is None else flag(name)} is empty.")
    oauth = {name: value for name, value in given.items() if name.startswith("oauth")}
    allowed = tuple(" ".join(options["oauth_allow"]).lower().replace(",", " ").split())
    if oauth or allowed:
        if lacking := [flag(name) for name in _NEEDED_FOR_OAUTH if name not in given]:
            raise InputError(f"A login by OAuth also needs {' and '.join(lacking)}.")
        if "basic_auth" in given:
            raise InputError("Choose either --basic-auth or OAuth.")
        from panel.auth import AUTH_PROVIDERS

        check_choice("--oauth-provider", oauth["oauth_provider"], sorted(AUTH_PROVIDERS))
        if not allowed:
            raise InputError(
                "OAuth alone would admit every account at the provider. Say who may come in, with "
                "--oauth-allow NAME or --oauth-allow @DOMAIN."
            )
    passwords = _passwords(given.get("basic_auth", ""))
    return Login(passwords, oauth, allowed, given.get("cookie_secret", ""))


def _variable(option: str) -> str:
    return "PANEL_" + option.upper().replace("ENCRYPTION_KEY", "ENCRYPTION")


def _passwords(secret: str) -> str | dict[str, str]:
    if not os.path.isfile(secret):  # noqa: PTH113 - Path would raise on a long password
        if secret.lower().endswith(".json"):
            raise InputError(f"There is no file {secret}; its name would have become the password.")
        return secret
    try:
        listed = dict(json.loads(Path(secret).read_text("utf-8")))
    except (OSError, ValueError, TypeError):
        listed = {}
    if not listed or not all(word and isinstance(word, str) for word in listed.values()):
        raise InputError(f'{secret} must hold names and passwords, as {{"name": "password"}}.')
    return listed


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
