"""The kernel's end of the widget, with the real server. `tests/browser/notebook.spec.js` has the page's end."""

from __future__ import annotations

import gzip
import json
import queue
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
import rollscope
from rollscope._server import Server
from rollscope._widget import Viewer
from support import log_steps, read_line, start_python, wait_until


@pytest.fixture
def run(path: Path) -> rollscope.Run:
    with rollscope.Logger(path, name="capitals") as log:
        log_steps(log, range(1, 3))
    return rollscope.open(path)


@pytest.fixture
def viewer(run: rollscope.Run) -> Iterator[Viewer]:
    viewer = run.show()
    yield viewer
    viewer.close()


def ask(viewer: Any, path: str) -> tuple[dict[str, Any], bytes]:
    answers: queue.Queue[tuple[dict[str, Any], bytes]] = queue.Queue()
    viewer.send = lambda content, buffers=(): answers.put((content, b"".join(buffers)))
    viewer._handle_custom_msg({"id": "a-1", "path": path}, [])
    answer, body = answers.get(timeout=20)
    return answer, gzip.decompress(body) if answer.get("headers", {}).get("content-encoding") == "gzip" else body


def server_of(viewer: Viewer) -> Server:
    assert viewer._server is not None
    return viewer._server


def process_of(viewer: Viewer) -> subprocess.Popen[bytes]:
    process = server_of(viewer)._process
    assert process is not None
    return process


def test_requests_are_carried_and_the_token_is_not(viewer: Viewer) -> None:
    answer, index = ask(viewer, "runs.json")
    assert (answer["id"], answer["status"]) == ("a-1", 200)
    pack_answer, pack = ask(viewer, json.loads(index)["runs"][0]["url"])
    assert json.loads(pack)["format"] == "rollscope-pack"
    assert ask(viewer, "rollscope.wasm")[1].startswith(b"\0asm")
    missing = ask(viewer, "nonesuch")
    assert missing[0]["status"] == 404

    token = server_of(viewer)._prefix.strip("/")
    assert token not in repr([answer, index, pack_answer, pack, missing, viewer.get_state(), process_of(viewer).args])


@pytest.mark.parametrize(
    "target", ["", "../runs.json", "a/%2e%2E/runs.json", "/runs.json", "a%5c..%5cb", "a b", "a\r\nb: c"]
)
def test_only_a_path_under_the_prefix_is_forwarded(viewer: Viewer, target: str) -> None:
    assert ask(viewer, target) == ({"id": "a-1", "status": 400, "headers": {}}, b"")


def test_a_proxy_in_the_environment_is_not_used(viewer: Viewer, monkeypatch: pytest.MonkeyPatch) -> None:
    with socket.socket() as deaf_proxy:
        deaf_proxy.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{deaf_proxy.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert ask(viewer, "runs.json")[0]["status"] == 200


def test_widgets_share_a_server_which_stops_with_the_last(run: rollscope.Run) -> None:
    first, second = run.show(), run.show()
    process = process_of(first)
    assert process_of(second) is process
    first.close()
    first.close()
    assert ask(second, "runs.json")[0]["status"] == 200
    second.close()
    assert process.poll() is not None


def test_a_server_that_died_is_started_again(viewer: Viewer) -> None:
    process_of(viewer).kill()
    process_of(viewer).wait()
    assert ask(viewer, "runs.json")[0]["status"] == 200


def test_a_killed_kernel_leaves_no_server(run: rollscope.Run, path: Path) -> None:
    code = """
        viewer = rollscope.open(sys.argv[1]).show()
        print(viewer._server._process.pid, flush=True)
        sys.stdin.read()
    """
    with start_python(code, path) as kernel:
        pid = read_line(kernel)

        def is_running() -> bool:
            state = subprocess.run(["ps", "-o", "state=", "-p", pid], capture_output=True, text=True, check=False).stdout
            return state.strip()[:1] not in ("", "Z")

        assert is_running()
        kernel.kill()
    wait_until(lambda: not is_running())


def test_a_server_that_cannot_start_says_why(run: rollscope.Run, path: Path) -> None:
    with pytest.raises(rollscope.RollscopeError, match="nonesuch"):
        rollscope.open(path, map={"nonesuch": "a"}).show()
