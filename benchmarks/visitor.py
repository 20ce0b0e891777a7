"""A visitor without a browser: it speaks Bokeh's protocol to a served page."""

import asyncio
import json
import re
import time
from itertools import count

from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

PATIENCE = 120


class Visitor:
    """Holds one connection, and notes the text and data that come over it."""

    async def arrive(self, url, route):
        patience = {"connect_timeout": PATIENCE, "request_timeout": PATIENCE}
        page = await AsyncHTTPClient().fetch(f"{url}/{route}", **patience)
        token = re.search(r'"token":\s*"([^"]+)"', page.body.decode())[1]
        address = f"{url.replace('http', 'ws')}/{route}/ws"
        self.socket = await websocket_connect(
            HTTPRequest(address, **patience), subprotocols=["bokeh", token], max_message_size=10**9
        )
        await self.socket.read_message()  # the server says when it is listening
        self.widgets, self.texts, self.data, self.numbers = {}, set(), 0, count()
        self.heard, self.last_heard = asyncio.Event(), time.perf_counter()
        self.listening = asyncio.create_task(self._listen())
        self._send("PULL-DOC-REQ", {})
        await self.until(lambda: "TabMenu" in self.widgets)
        ready = {"type": "event", "name": "document_ready", "values": {"type": "map"}}
        self._patch({"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": ready})
        return self

    async def leave(self):
        self.socket.close()
        await self.listening

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition():
                self.heard.clear()
                await self.heard.wait()

    async def until_shown(self, text):
        await self.until(lambda: any(text in shown for shown in self.texts))

    async def until_quiet(self, seconds):
        await asyncio.sleep(seconds)
        while time.perf_counter() - self.last_heard < seconds:
            await asyncio.sleep(0.1)

    def move(self, setting, value):
        self.texts, self.data = set(), 0
        model = {"id": self.widgets[setting]["attributes"]["data"]["id"]}
        self._patch({"kind": "ModelChanged", "model": model, "attr": "value", "new": value})

    def _patch(self, event):
        self._send("PATCH-DOC", {"events": [event]})

    def _send(self, kind, content):
        for part in ({"msgid": str(next(self.numbers)), "msgtype": kind}, {}, content):
            self.socket.write_message(json.dumps(part))

    async def _listen(self):
        while (frame := await self.socket.read_message()) is not None:
            if isinstance(frame, str) and frame.startswith(('{"events', '{"doc')):
                self._note(json.loads(frame))
                self.last_heard = time.perf_counter()
                self.heard.set()

    def _note(self, part, control=None):
        if isinstance(part, list):
            for item in part:
                self._note(item, control)
        elif isinstance(part, dict):
            about = part.get("attributes", {})
            for name in about.get("css_classes", []):
                control = name.removeprefix("control-") if name.startswith("control-") else control
            if "class_name" in about:
                self.widgets.setdefault(control or about["class_name"], part)
            text = part.get("new") if part.get("attr") == "text" else about.get("text")
            if isinstance(text, str) and "&quot;note&quot;" not in text:  # not the status line
                self.texts.add(text)
            self.data += part.get("attr") == "data"
            for item in part.values():
                self._note(item, control)
