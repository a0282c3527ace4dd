"""Serves the pages of MiniWoB++ from its installed package."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distribution
from os import PathLike
from pathlib import Path

# Importing the package would need Gymnasium and Selenium, which the pages do not.
FOLDER = Path(str(distribution("miniwob").locate_file("miniwob/html")))


class QuietHandler(SimpleHTTPRequestHandler):
    def guess_type(self, path: str | PathLike[str]) -> str:
        """The pages do not name their encoding."""
        return f"{super().guess_type(path)}; charset=utf-8"

    def log_message(self, format: str, *args: object) -> None:
        pass


def page_names() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("miniwob/*.html"))


@contextmanager
def served_pages() -> Iterator[str]:
    """Gives the URL of the folder of task pages."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=str(FOLDER))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/miniwob"
        finally:
            server.shutdown()
