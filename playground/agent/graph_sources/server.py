"""The graphs of a running LangGraph server."""

import math
import os
import time
from asyncio import AbstractEventLoop
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from playground.agent.graph_sources import OWN, free_name
from playground.keys import is_plain_url
from playground.loop import shared_loop
from playground.refusal import Refusal

FRESH_SECONDS = 5  # a development server reloads its graphs, so their shapes are asked for again
TIMEOUT_SECONDS = 10
MOST_ASSISTANTS = 100


@dataclass(eq=False)
class Served:
    """One version of a server's graph."""

    url: str
    assistant: str
    drawing: dict[str, Any]
    schemas: dict[str, Any]


def connection(url: str) -> dict[str, Any]:
    """For httpx. The SDK's own client would retry a dead server for seconds, and send it a LangSmith key."""
    key = os.environ.get("LANGGRAPH_API_KEY", "").strip()
    return {"base_url": url, "headers": {"x-api-key": key} if key else {}, "trust_env": False}


@contextmanager
def server_faults(url: str) -> Iterator[None]:
    from httpx import HTTPError, HTTPStatusError

    try:
        yield
    except HTTPStatusError as error:
        status = error.response.status_code
        code = {401: "remote_key", 403: "remote_key", 404: "remote_lacks"}.get(status, "remote_refused")
        raise Refusal(code, url=url, detail=f"{status} {error}"[:300]) from error
    except HTTPError as error:
        raise Refusal("remote_unreachable", url=url) from error


class Assistant:
    def __init__(self, url: str, id: str, client: Any) -> None:
        self.origin, self._id, self._client = url, id, client
        self.loop: AbstractEventLoop | None = shared_loop()
        self._served: Served | None = None
        self._fault: Refusal | None = None  # kept too, or a hung server would cost a timeout at each look
        self._asked = -math.inf

    def load(self) -> Served:
        if time.monotonic() - self._asked > FRESH_SECONDS:
            try:
                self._served, self._fault = self._ask(), None
            except Refusal as refusal:
                self._fault = refusal
            self._asked = time.monotonic()
        if self._fault:
            raise self._fault.with_traceback(None)
        assert self._served
        return self._served

    def _ask(self) -> Served:
        with server_faults(self.origin):
            assistants = self._client.assistants
            now = assistants.get_graph(self._id), assistants.get_schemas(self._id)
        is_same = self._served and now == (self._served.drawing, self._served.schemas)
        return self._served if self._served and is_same else Served(self.origin, self._id, *now)


def add_url(url: str) -> list[str]:
    """Offer each of the server's assistants. Returns their names in the picker."""
    from httpx import Client
    from langgraph_sdk.client import SyncLangGraphClient

    url = url.strip().rstrip("/")
    if not is_plain_url(url := url if "://" in url else f"http://{url}"):
        raise Refusal("remote_bad_url")
    client = SyncLangGraphClient(Client(**connection(url), timeout=TIMEOUT_SECONDS))
    with server_faults(url):
        try:
            found = client.assistants.search(limit=MOST_ASSISTANTS, sort_by="created_at", sort_order="asc")
            listed = {each["assistant_id"]: each.get("name") or each["graph_id"] for each in found}
        except (ValueError, TypeError, KeyError):
            listed = {}
    if not listed:
        raise Refusal("remote_empty", url=url)
    names = []
    for id, name in listed.items():
        names.append(free_name(name, "server"))
        OWN[names[-1]] = Assistant(url, id, client)
    return names
