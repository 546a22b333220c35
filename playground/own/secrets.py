"""Keys that only the user's own code knows, which are told by their names."""

import re
from collections.abc import Mapping

from playground.keys import redacted

SECRET = re.compile(r"(key|token|secret|password)$", re.IGNORECASE)  # a name whose value is not shown


def without_secrets(text: str, named: Mapping[str, object]) -> str:
    secrets = (value for name, value in named.items() if SECRET.search(name) and isinstance(value, str))
    return redacted(text, secrets)
