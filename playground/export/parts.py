"""What the model and each tool add to a project: files to copy, and the code that builds them."""

from dataclasses import dataclass, field
from pathlib import Path

from playground.agent.choices import MAX_NAME
from playground.keys import SERVICES
from playground.refusal import Refusal
from playground.tools import SAMPLES, TOOLS

PACKAGE = Path(__file__).parents[1]
TEMPLATES = Path(__file__).parent / "templates"  # not named .py, since their imports work only in a project


@dataclass(frozen=True)
class Part:
    code: str  # an expression in agent.py
    imports: tuple[tuple[str, str], ...]  # from where, and what
    files: dict[str, Path]
    services: tuple[str, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)  # other settings, each with an example
    databases: dict[str, Path] = field(default_factory=dict)
    repeatable: bool = True  # it gives the same result again, offline


def tool_part(name: str, uploads: Path | None) -> Part:
    if name not in TOOLS:
        raise Refusal("unknown_tool", name=name[:MAX_NAME], known=", ".join(TOOLS))
    spec, files = TOOLS[name], {f"tools/{name}.py": PACKAGE / "tools" / f"{name}.py"}
    arguments, variables, databases = {}, {}, {}
    if spec.services:
        arguments = {"url": _url(spec.services[0]), "key": _key(spec.services[0])}
    if spec.reads:
        arguments["folder"] = 'HERE / "data"'
        databases[f"data/{spec.reads}"] = (uploads or SAMPLES) / spec.reads
    match name:
        case "open_meteo_weather":
            arguments["geocoding_url"] = _url("open_meteo_geocoding")
        case "wikipedia_search":
            arguments["contact"] = 'setting("WIKIPEDIA_CONTACT")'
            variables["WIKIPEDIA_CONTACT"] = "you@example.org"
        case "write_file":
            arguments["workspace"] = 'Path("workspace")'
    repeatable = not spec.services and name != "current_time"
    code = _call(f"{name}.build", arguments)
    return Part(code, (("tools", name),), files, spec.services, variables, databases, repeatable)


MOCKS = Part(
    '{each["name"]: partial(mock.build, **each) for each in SETTINGS["mocks"]}',
    (("functools", "partial"), ("tools", "mock")),
    {"tools/mock.py": PACKAGE / "tools" / "mock.py"},
)


def _url(name: str) -> str:
    """The vendor's address. One that was set or typed may be private, so it is not exported."""
    service = SERVICES[name]
    return f'setting("{service.url_variables[0]}", "{service.url}")'


def _key(name: str) -> str:
    service = SERVICES[name]
    if not (variable := service.key_variable):
        return ""
    if service.key_optional_elsewhere:
        return f'(setting if setting("{service.url_variables[0]}") else key)("{variable}")'
    return f'key("{variable}")'


def _call(function: str, arguments: dict[str, str]) -> str:
    """Laid out for one level of indentation."""
    given = [f"{name}={code}" for name, code in arguments.items() if code]
    if len(given) < 2:
        return f"{function}({''.join(given)})"
    return f"{function}(\n" + "".join(f"        {each},\n" for each in given) + "    )"
