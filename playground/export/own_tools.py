"""The user's own tools in a project. Each file is copied whole, so it must stand alone and hold no key."""

import ast
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from playground.agent.tool_sources.own import OwnTool, ToolFile
from playground.export.parts import TEMPLATES, Part
from playground.export.requirements import imports, requirement
from playground.refusal import Refusal
from playground.sharing.gate import Gate


def own_part(tools: Iterable[OwnTool], gate: Gate) -> tuple[Part, list[dict[str, str]]]:
    """The part, and its entries in settings.json."""
    modules: dict[Path, str] = {}
    entries = []
    for own in tools:
        if not isinstance(own.source, ToolFile):
            raise Refusal("mcp_export", name=own.name, server=own.source.name)
        if own.source.problem:
            raise own.source.problem.with_traceback(None)
        if (path := own.source.path) not in modules:
            _check(path, gate)
            module = re.sub(r"\W", "_", path.stem).strip("_").lower() or "tools"
            while module in modules.values():
                module += "_2"
            modules[path] = module
        entries.append({"name": own.name, "module": modules[path], "tool": own.tool.name})
    files = {f"own_tools/{module}.py": path for path, module in modules.items()}
    return Part(
        '{each["name"]: partial(own.build, **each) for each in SETTINGS["own_tools"]}',
        (("functools", "partial"), ("tools", "own")),
        files | {"tools/own.py": TEMPLATES / "own.py.txt"},
    ), entries


def _check(path: Path, gate: Gate) -> None:
    try:
        source = path.read_bytes()
        tree = ast.parse(source)
    except (OSError, SyntaxError) as error:  # it was changed a moment ago
        raise Refusal("bad_file", file=path.name, detail=type(error).__name__) from error
    if name := gate.key_in(source.decode(errors="replace")):
        raise Refusal("key_in_tools_file", file=path.name, name=name)
    relative = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.level)
    neighbours = [f".{node.module or node.names[0].name}" for node in relative]
    for module in imports(source) - sys.stdlib_module_names:
        is_beside = (path.parent / module).is_dir() or (path.parent / f"{module}.py").is_file()
        if not requirement(module) and (is_beside or module in sys.modules):
            neighbours.append(module)
    if neighbours:
        raise Refusal("tools_file_not_alone", file=path.name, module=min(neighbours))
