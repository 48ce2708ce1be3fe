"""The kernel's end of the viewer in a notebook. The page's end is `js/notebook.js`."""

from __future__ import annotations

import threading
from typing import Any
from urllib.parse import quote, urlencode

import anywidget
import traitlets

from ._program import RollscopeError
from ._server import Response, Server, server_for


class Viewer(anywidget.AnyWidget):
    """What `Run.show` returns. `close()` removes it, and stops its server.

    `selection` is what the user last opened, and can be observed: None, or a dict of `run`, `split`, `prompt_id`,
    `step` and `attempt`. The last two are None where a whole prompt or a whole cell was opened.
    """

    selection: traitlets.Dict[str, Any] = traitlets.Dict(default_value=None, allow_none=True).tag(sync=True)
    height_px = traitlets.Int().tag(sync=True)
    _esm = traitlets.Unicode().tag(sync=True)
    _first_state = traitlets.Unicode().tag(sync=True)

    _server: Server | None = None

    def __init__(self, arguments: tuple[str, ...], *, run: str | None, metric: str | None, height_px: int) -> None:
        server = server_for(arguments)
        server.acquire()
        self._server = server
        try:
            script = server.get("rollscope-notebook.js")
            if script.status != 200:
                raise RollscopeError(f"The rollscope program did not serve the notebook's viewer (HTTP {script.status}).")
            super().__init__(_esm=script.body.decode(), _first_state=_view_state(run, metric), height_px=height_px)
        except BaseException:
            self._release_server()
            raise
        self.on_msg(self._on_request)

    def close(self) -> None:
        self._release_server()
        super().close()

    def _release_server(self) -> None:
        server, self._server = self._server, None
        if server is not None:
            server.release()

    def _on_request(self, _widget: object, request: object, _buffers: object) -> None:
        if isinstance(request, dict) and isinstance(request.get("path"), str):
            # The server holds a request while it reads the runs, and the kernel must stay free meanwhile.
            threading.Thread(target=self._answer, args=(request.get("id"), request["path"]), daemon=True).start()

    def _answer(self, request_id: object, path: str) -> None:
        server = self._server
        try:
            response = server.get(path, accepts_gzip=True) if server else Response(410)
        except RollscopeError as error:
            self.send({"id": request_id, "error": str(error)})
        else:
            self.send({"id": request_id, "status": response.status, "headers": response.headers}, [response.body])


def _view_state(run: str | None, metric: str | None) -> str:
    fields = {name: value for name, value in {"name": run, "metric": metric}.items() if value is not None}
    return urlencode({"v": 1, **fields}, quote_via=quote) if fields else ""
