"""One past a limit of docs/limits.md is refused in words that name it. Other limits are tested in place."""

import json

import pytest

from playground.agent.tool_sources.mcp_config import read_servers
from playground.refusal import Refusal
from playground.wording import word


def words(action, *args):
    with pytest.raises(Refusal) as refusal:
        action(*args)
    return word(refusal.value.code, refusal.value.facts)


def test_an_mcp_config_past_a_limit_names_it(tmp_path):
    path, servers = tmp_path / "mcp.json", {f"s{n}": {"command": "python"} for n in range(51)}
    path.write_text(json.dumps({"mcpServers": servers}))
    assert "50" in words(read_servers, path)
    path.write_text(" " * 1_000_001)
    assert "1,000,000 bytes" in words(read_servers, path)
