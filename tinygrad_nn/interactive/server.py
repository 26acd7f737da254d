"""A server for one page on this computer. It reads no file, and answers only its own page."""

import hmac
import json
import secrets
import socketserver
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Any

MOST_BYTES = 64_000  # in a request


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, page: str, answer: Callable[[Any], Any]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.page, self.answer = page.encode(), answer
        self.path = f"/{secrets.token_urlsafe(24)}/"
        self.hosts = [f"{name}:{self.server_address[1]}" for name in ("127.0.0.1", "localhost")]
        self.address = f"http://{self.hosts[0]}{self.path}"


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # it would hold each reply back for 40 ms
    timeout = 60  # seconds for which a silent connection is kept

    def do_GET(self) -> None:
        if self._is_ours():
            self._send(200, self.server.page, "text/html")

    def do_POST(self) -> None:
        if not self._is_ours():
            return
        length = self.headers.get("Content-Length", "")
        if not (length.isdecimal() and len(length) < 9 and int(length) <= MOST_BYTES):
            return self._refuse(
                413, f"A request must state its length, of at most {MOST_BYTES:,} bytes."
            )
        try:
            request = json.loads(self.rfile.read(int(length)))
        except (ValueError, RecursionError):
            return self._refuse(400, "A request must be JSON.")
        self._send(200, json.dumps(self.server.answer(request), separators=(",", ":")).encode())

    def _is_ours(self) -> bool:
        """Another site can make the browser call this port, but not with our Host and Origin."""
        host = self.headers.get("Host")
        if (
            host not in self.server.hosts
            or self.headers.get("Origin", f"http://{host}") != f"http://{host}"
        ):
            self._refuse(403, "Only this server's own page may call it.")
        elif not hmac.compare_digest(self.path.encode(), self.server.path.encode()):
            self._refuse(404, "Open the whole address that was printed.")
        else:
            return True
        return False

    def _refuse(self, status: int, message: str) -> None:
        self.close_connection = True  # the body is still unread
        self._send(status, json.dumps({"error": message}).encode())

    def _send(self, status: int, body: bytes, kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Referrer-Policy", "same-origin")
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(ConnectionError):  # the tab was closed
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Say nothing: the terminal is the user's."""


def serve(page: str, answer: Callable[[Any], Any], open_browser: bool) -> None:
    with Server(page, answer) as server, suppress(KeyboardInterrupt):
        print(f"Open {server.address}\nPress Ctrl-C to stop.", flush=True)
        if open_browser:  # a browser in the terminal would not return
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.serve_forever()
