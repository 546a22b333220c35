"""How a LangGraph server is reached, and what it says of a graph."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from playground.refusal import Refusal

TIMEOUT_SECONDS = 10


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
