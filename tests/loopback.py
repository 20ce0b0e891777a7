"""Mocks that a test starts on loopback: a web host, and a proxy whose line can be cut."""

import re
import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import ThreadingHTTPServer

import trustme

_REQUEST_LINE = re.compile(rb"\A((?:GET|POST) \S+ HTTP/1\.1\r\n)")


@contextmanager
def serving(handler):
    """The address of a web host with this request handler."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class Relay(socketserver.ThreadingTCPServer):
    """Passes connections on to ``port``, and drops them all while ``is_cut``."""

    daemon_threads, request_queue_size, is_cut = True, 64, False

    def __init__(self, port, https=False):
        super().__init__(("127.0.0.1", 0), None)
        self._port, self._tls = port, None
        self.url = f"{'https' if https else 'http'}://127.0.0.1:{self.server_address[1]}"
        if https:
            self._tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            trustme.CA().issue_cert("127.0.0.1").configure_cert(self._tls)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.is_cut = True
        self.shutdown()
        self.server_close()

    def finish_request(self, request, _):
        with (
            suppress(OSError),
            self._tls.wrap_socket(request, server_side=True) if self._tls else request as outer,
            socket.create_connection(("127.0.0.1", self._port)) as inner,
        ):
            while not self.is_cut:
                for source in select.select([outer, inner], [], [], 0.05)[0]:
                    if not (data := source.recv(1 << 20)):
                        return
                    if self._tls and source is outer:
                        data = _REQUEST_LINE.sub(rb"\1X-Forwarded-Proto: https\r\n", data)
                    (inner if source is outer else outer).sendall(data)
