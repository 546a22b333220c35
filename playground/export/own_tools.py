"""A file of the user's own tools is copied whole into a project, so it must stand alone and hold no key."""

import ast
import sys
from pathlib import Path

from playground.export.requirements import imports, requirement
from playground.refusal import Refusal
from playground.sharing.gate import Gate


def check_users_file(path: Path, gate: Gate) -> None:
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
