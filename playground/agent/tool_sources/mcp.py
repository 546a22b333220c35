"""`--mcp`: each server of a config file is a source, which `mcp_server.py` starts in the background."""

from pathlib import Path

from playground.agent.tool_sources.mcp_config import read_servers
from playground.agent.tool_sources.source import Option, ToolSource
from playground.refusal import Refusal


def open_servers(path: Path) -> list[ToolSource]:
    try:
        from playground.agent.tool_sources.mcp_server import start
    except ImportError as error:  # also where the user's project pins an older `mcp`
        raise Refusal("mcp_missing") from error

    return [start(name, entry, path) for name, entry in read_servers(path).items()]


OPTION = Option("--mcp", "A JSON file with mcpServers.", open_servers)
