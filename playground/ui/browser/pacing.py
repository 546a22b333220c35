"""When not to draw: drawing shares the interpreter with the run, and the browser has one thread."""

import time
from collections.abc import Callable

from playground.engine.conversation import Conversation
from playground.loop import gather_seconds
from playground.trace.events import Requested

PAINT_SECONDS = 0.04
SENDING_SECONDS = 0.004  # from a request's event until it is on its way


def give_way(conversation: Conversation, is_urgent: Callable[[], bool] = lambda: False) -> None:
    """Let the run get as far as its next request, after which it only waits. A slow node is not awaited."""
    journal = conversation.journal

    def must_draw() -> bool:
        return not conversation.running or is_urgent()

    if journal.wait(lambda: must_draw() or isinstance(journal.trace.events[-1], Requested), gather_seconds()):
        journal.wait(must_draw, SENDING_SECONDS)


def let_paint() -> None:
    """The browser paints nothing while a rerun's widgets pour in."""
    time.sleep(PAINT_SECONDS)
