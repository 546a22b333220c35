"""The owner's secret in a running server: its listener, and its link in the terminal. See `access.py`."""

import threading
from dataclasses import dataclass, field
from functools import cache

import click
import streamlit as st

from playground.hosting import access
from playground.i18n import _
from playground.settings import data_dir

_lock = threading.Lock()


@dataclass(frozen=True)
class Ownership:
    secret: str = field(default="", repr=False)
    port: int | None = None  # where a browser on this machine fetches it


def ownership() -> Ownership:
    """The first call starts the listener and prints the link. A mode that is set needs neither."""
    with _lock:
        return _begin()


@cache
def _begin() -> Ownership:
    if access.mode():
        return Ownership()
    secret, port = access.stored_secret(data_dir()), st.get_option("server.port")
    listener = access.serve_secret(secret, port)
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    address = st.get_option("server.address")
    host = "localhost" if address in (None, "", "0.0.0.0") or ":" in address else address
    path = f"{st.get_option('server.baseUrlPath').strip('/')}/".lstrip("/")
    advice = _("Over SSH or from another machine, open this link to be the owner. Keep it to yourself.")
    # A browser does not send what follows "#", so the secret reaches no proxy's log.
    click.echo(f"  {advice}\n  {scheme}://{host}:{port}/{path}#owner={secret}\n")
    return Ownership(secret, listener.server_address[1])
