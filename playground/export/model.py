"""What the model adds to a project: the code that builds its client, and the client itself if it is ours."""

from playground.agent.export_part import PACKAGE, Part, call_code, key_code, url_code
from playground.models import normalise, provider_for
from playground.settings import DEFAULT_SETUP
from playground.trace.events import Setup


def model_part(setup: Setup) -> Part:
    """A person can play the model only in the page, so the default model stands in for them."""
    name = DEFAULT_SETUP.model if provider_for(setup.model).is_person else normalise(setup.model)
    provider, arguments = provider_for(name), {}
    module, client = _in_project(provider.client)
    imports = [(module, client)]
    if provider.service:
        imports.append(_in_project(provider.error))
        arguments = {
            "model": 'SETTINGS["model"]',
            "temperature": 'SETTINGS["temperature"]',
            "base_url": url_code(provider.name),
            "api_key": key_code(provider.name),
        }
    for argument, value in provider.arguments(name.partition(":")[2], setup.thinking).items():
        arguments[argument] = repr(value).replace("'", '"')
    sources = sorted(PACKAGE.joinpath(*module.split(".")).glob("*.py"))  # none for another package's client
    files = {path.relative_to(PACKAGE).as_posix(): path for path in sources}
    return Part(
        call_code(client, arguments), tuple(imports), files, (provider.name,) if provider.service else ()
    )


def service_errors(setup: Setup) -> str:
    """The code of a tuple of what the model raises when its service fails."""
    provider = provider_for(setup.model)
    return f"({_in_project(provider.error)[1]},)" if provider.service else "()"


def _in_project(reference: str) -> tuple[str, str]:
    """The module and the name by which a project imports a class."""
    module, _, name = reference.removeprefix("playground.").partition(":")
    return module, name
