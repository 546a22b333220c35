"""A tab keeps its mock tools in `sessionStorage` too: not every address names them, or has the room."""

import json
from collections.abc import Sequence
from contextlib import suppress

from playground.choices import READERS, mocks_fit
from playground.own.mocks import checked_mocks, mocks_text
from playground.refusal import Refusal
from playground.trace.events import Mock
from playground.ui.viewer import Viewer


def to_keep(viewer: Viewer) -> str:
    setup = viewer.desk.setup
    unwritten = [] if mocks_fit(setup) else [mock.name for mock in setup.mocks if mock.name in setup.tools]
    return json.dumps([mocks_text(setup.mocks), unwritten], ensure_ascii=False)


def take_up(viewer: Viewer, kept: object, in_address: Sequence[Mock]) -> None:
    with suppress(Refusal, ValueError, TypeError, AttributeError, RecursionError):  # the browser's word
        text, chosen = json.loads(str(kept))
        names = {mock.name.lower() for mock in in_address}
        others = [mock for mock in READERS["mocks"](text) if mock.name.lower() not in names]
        setup = viewer.desk.setup
        tools = dict.fromkeys([*setup.tools, *(mock.name for mock in others if mock.name in chosen)])
        viewer.desk.choose(mocks=checked_mocks([*in_address, *others]), tools=tuple(tools))
