"""Imports are most of a launch, so each part is loaded while the browser is busy with something else."""

import gc
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module

from streamlit import runtime

# A full collection stops every run while it walks all open conversations. Python would begin one after
# 10 partial ones, which in a class is every few seconds.
PARTIAL_COLLECTIONS = 100


def before_first_page(load: Callable[[], object]) -> None:
    """While the browser loads Streamlit. `load` is called once the server is listening."""

    def when_listening() -> None:
        while not runtime.exists():  # until then, Streamlit has not read its flags
            time.sleep(0.02)
        load()

    _in_background(when_listening)


@cache
def after_first_page() -> None:
    """While the browser draws that page."""
    gc.set_threshold(*gc.get_threshold()[:2], PARTIAL_COLLECTIONS)
    _in_background(_load_models)


def _load_models() -> None:
    import_module("playground.models.demo")
    with suppress(OSError):  # a run reports certificates that cannot be read
        import_module("playground.models.chat.client").ssl_context()


def _in_background(load: Callable[[], None]) -> None:
    def run() -> None:
        try:
            load()
        finally:
            # Frozen modules are left out of every later collection.
            gc.freeze()
            gc.enable()

    gc.disable()  # imports leave little garbage, and looking for it slows them
    threading.Thread(target=run, name="playground-imports", daemon=True).start()
