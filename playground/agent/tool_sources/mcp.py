"""Starts the MCP servers of a config file, and ends them with the app. The adapter is imported late."""

import asyncio
import atexit
import time
from contextlib import suppress
from pathlib import Path

from playground.agent.tool_sources.own import SOURCES, log_new_names
from playground.loop import shared_loop

CLOSE_SECONDS = 10


def add_mcp(path: Path | str, wait: bool = False) -> None:
    """Start the file's servers in the background. With `wait`, return once each has started or failed."""
    from playground.agent.tool_sources.mcp_config import read_servers
    from playground.agent.tool_sources.mcp_server import Server

    path = Path(path).expanduser().resolve()
    if any(source.path == path for source in SOURCES):
        return
    servers = [Server(name, entry, path) for name, entry in read_servers(path).items()]
    SOURCES.extend(servers)
    atexit.unregister(close_servers)
    atexit.register(close_servers)
    for server in servers:
        server.refresh(retry=True)
    if wait:
        while any(server.starting for server in servers):
            time.sleep(0.02)
        log_new_names(path)


def close_servers() -> None:
    from playground.agent.tool_sources.mcp_server import Server

    async def close() -> None:
        await asyncio.gather(*(source.close() for source in SOURCES if isinstance(source, Server)))

    with suppress(TimeoutError):
        asyncio.run_coroutine_threadsafe(close(), shared_loop()).result(CLOSE_SECONDS)
