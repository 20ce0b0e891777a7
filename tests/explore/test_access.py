"""Who may reach a server."""

import json
import os
import re
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
import requests
from playwright.sync_api import expect

from dynnetkit.cli import main
from dynnetkit.explore._access import Login
from dynnetkit.explore._login import Gate
from tests import browser, loopback

OAUTH = ["--oauth-key", "id", "--oauth-secret", "secret", "--oauth-provider"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--oauth-key", "k", "--oauth-secret", "s"], "also needs --oauth-provider"),
        ([*OAUTH, "github"], "would admit every account"),
        ([*OAUTH, "gihtub", "--oauth-allow", "me"], "github"),
        (["--oauth-allow", "me"], "also needs --oauth-provider"),
        (["--basic-auth", "absent.json"], "no file absent.json"),
        (["--basic-auth", __file__], "must hold names and passwords"),
        (["--basic-auth", ""], "--basic-auth is empty"),
        (["--allow-websocket-origin", "a:b:c"], "not a host's name"),
        (["--max-upload", "0"], "--max-upload must be"),
        (["--keep-days", "-1"], "--keep-days must be"),
        (["--studies", __file__], "Cannot keep studies in"),
    ],
)
def test_options_that_would_leave_a_server_open_or_broken_are_refused(options, complaint, capsys):
    assert main(["serve", "--no-browser", *options]) == 1
    assert complaint in capsys.readouterr().err


def signed_in(gate, name, browser_id):
    class Handler:
        request = type("Request", (), {"protocol": "http"})

        def set_cookie(self, cookie, value, **_):
            cookies[cookie] = value

    cookies = {"dynnetkit-browser": browser_id}
    gate.sign_in(Handler(), name)
    return cookies


def test_a_name_opens_studies_only_if_it_has_its_own_password(tmp_path):
    for passwords, owners in (("shared", 2), ({"student": "own"}, 1)):
        gate = Gate(Login(passwords), tmp_path)
        visitors = [signed_in(gate, "student", browser_id) for browser_id in "ab"]
        assert len({*map(gate.owner, visitors)} - {None}) == owners
        assert Gate(Login(passwords), tmp_path).owner(visitors[0])  # after a restart
        assert Gate(Login("changed"), tmp_path).owner(visitors[0]) is None


def test_a_password_from_the_environment_guards_a_server_behind_https(page):
    port, environment = browser.free_port(), os.environ | {"PANEL_BASIC_AUTH": "open sesame"}
    with loopback.Relay(port, https=True) as proxy:
        options = ["--use-xheaders", "--allow-websocket-origin", proxy.url]
        with browser.dynnetkit_server(*options, port=port, env=environment) as direct:
            assert browser.addresses_listening(direct) == {"127.0.0.1"}
            context = page.context.browser.new_context(ignore_https_errors=True)
            (page := context.new_page()).set_default_timeout(browser.PATIENCE)
            for route in ("coexpression", "", "data?data.most_variable=300&tab=2+Design"):
                page.goto(f"{proxy.url}/{route}")
                expect(page.locator("input[type=password]")).to_be_visible()
            for password, shown in (("guess", "Invalid"), ("open sesame", "The design that every")):
                page.locator("input[name=username]").fill("student")
                page.locator("input[type=password]").fill(password)
                page.keyboard.press("Enter")
                expect(page.get_by_text(shown)).to_be_visible()
            expect(page.locator(".finding")).to_contain_text("300 genes")
            expect(page.locator(".status")).to_contain_text("30 days after you last use it")
            assert all(one["secure"] and one["httpOnly"] for one in context.cookies())

            cookies = {one["name"]: one["value"] for one in context.cookies()}
            assert "/login" not in requests.get(direct, cookies=cookies).url
            page.get_by_text("Sign out").click()
            expect(page.get_by_text("You have signed out")).to_be_visible()
            assert "/login" in requests.get(direct, cookies=cookies).url


class Provider(BaseHTTPRequestHandler):
    """Vouches for whoever is in ``account``."""

    account = None

    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        if self.path.startswith("/authorize"):
            back = urlencode({"code": "a-code", "state": query["state"]})
            self.answer(302, {}, Location=f"{query['redirect_uri']}/?{back}")
        else:
            self.answer(200, self.account)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        is_right = (form["code"], form["client_secret"]) == ("a-code", "secret")
        self.answer(200 if is_right else 401, {"access_token": "a-token"})

    def answer(self, status, body, **headers):
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


def test_oauth_admits_only_those_who_are_listed():
    with loopback.serving(Provider) as provider:
        paths = ("authorize", "token", "user")
        urls = {f"PANEL_OAUTH_{path.upper()}_URL": f"{provider}/{path}" for path in paths}
        allowed = ["--oauth-allow", "@lab.example", "--oauth-allow", "guest@other.example"]
        with browser.dynnetkit_server(*OAUTH, "generic", *allowed, env=os.environ | urls) as url:
            for email, is_verified, status in (
                ("stranger@other.example", True, 403),
                ("head@notlab.example", True, 403),
                ("head@lab.example", False, 403),
                ("head@lab.example", True, 200),
                ("guest@other.example", True, 200),
            ):
                Provider.account = {"email": email, "email_verified": is_verified}
                visitor = requests.Session()
                answer = visitor.get(f"{url}/data?tab=2+Design")
                assert (answer.status_code, email in answer.text) == (status, status == 403)
                assert not re.search("https?://", answer.text) or status == 200
                again = visitor.get(url, allow_redirects=False)
                assert again.status_code == (200 if status == 200 else 302)
            assert answer.url == f"{url}/data?tab=2+Design"
            cookies = visitor.cookies.get_dict()
            visitor.get(f"{url}/logout")
            assert requests.get(url, cookies=cookies, allow_redirects=False).status_code == 302
