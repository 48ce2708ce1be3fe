"""A `rollscope view` on loopback, which only this process knows the address of."""

from __future__ import annotations

import re
import subprocess
import tempfile
import threading
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from urllib.parse import unquote

from ._program import RollscopeError, failure, find_program

ADDRESS = re.compile(r"http://127\.0\.0\.1:(?P<port>\d+)(?P<prefix>/\S+/)")
RELATIVE_PATH = re.compile(r"[\w.~%/-]+(\?[\w.~%=&-]*)?", re.ASCII)
# Others, such as Location and Set-Cookie, could hold the token.
FORWARDED_HEADERS = ("content-type", "content-encoding", "etag", "retry-after")


@dataclass(frozen=True)
class Response:
    status: int
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""


class Server:
    """Starts with its first user and stops with its last."""

    def __init__(self, arguments: tuple[str, ...]) -> None:
        self._arguments = arguments
        self._lock = threading.RLock()
        self._users = 0
        self._process: subprocess.Popen[bytes] | None = None
        self._port = 0
        self._prefix = ""

    def acquire(self) -> None:
        with self._lock:
            self._ensure_running()
            self._users += 1

    def release(self) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._stop()

    def get(self, path: str, *, accepts_gzip: bool = False) -> Response:
        """`path` comes from the browser, so it can name nothing but a file under this server's prefix."""
        if not _stays_under_prefix(path):
            return Response(400)
        with self._lock:
            if self._users == 0:
                return Response(410)
            # Another user could take the port of a server that has died, and be sent the token.
            self._ensure_running()
            # Unlike urllib, this heeds no proxy from the environment and follows no redirect.
            connection, target = HTTPConnection("127.0.0.1", self._port), self._prefix + path
        try:
            connection.request("GET", target, headers={"Accept-Encoding": "gzip"} if accepts_gzip else {})
            response = connection.getresponse()
            headers = {name: value for name in FORWARDED_HEADERS if (value := response.getheader(name))}
            return Response(response.status, headers, response.read() if response.status == 200 else b"")
        except (OSError, HTTPException):
            return Response(502)
        finally:
            connection.close()

    def _ensure_running(self) -> None:
        if self._process is not None and self._process.poll() is None:
            return
        self._stop()
        try:
            self._start()
        except BaseException:
            self._stop()
            raise

    def _start(self) -> None:
        command = [find_program(), "view", "--no-open", "--port=0", "--until-stdin-closes", *self._arguments]
        # A pipe that nobody reads would fill up and block the server.
        with tempfile.TemporaryFile() as messages:
            try:
                # In a session of its own, since interrupting a kernel signals its whole process group.
                self._process = process = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=messages, start_new_session=True
                )
            except OSError as error:
                raise RollscopeError(f"Cannot start the rollscope program: {error}") from error
            assert process.stdout is not None
            line = process.stdout.readline().decode(errors="replace").strip()
            if not line:
                exit_code = process.wait()
                messages.seek(0)
                raise failure(messages.read(), exit_code)
        address = ADDRESS.fullmatch(line)
        if address is None:
            raise RollscopeError("`rollscope view` printed no address on loopback. Is the program of another version?")
        self._port, self._prefix = int(address["port"]), address["prefix"]

    def _stop(self) -> None:
        if self._process is None:
            return
        # Closing its input is not enough, since a forked child of the kernel may hold that open.
        with self._process as process:
            process.terminate()
            try:
                process.wait(timeout=5)
            except subprocess.TimeoutExpired:
                process.kill()
        self._process = None


_servers: dict[tuple[str, ...], Server] = {}


def server_for(arguments: tuple[str, ...]) -> Server:
    """Running a cell again does not close its old widget, so widgets of the same files share a server."""
    return _servers.setdefault(arguments, Server(arguments))


def _stays_under_prefix(path: str) -> bool:
    segments = re.split(r"[/\\]", unquote(path.partition("?")[0]))
    return RELATIVE_PATH.fullmatch(path) is not None and not {"", ".", ".."}.intersection(segments)
