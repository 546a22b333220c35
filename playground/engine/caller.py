"""What comes with each command to a conversation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from playground.hosting.person import Person
from playground.trace import events as ev

# The switches on the page, as opposed to what the agent is made of.
CONTROLS = {"step_mode", "approve", "breakpoints", "faults", "descriptions"}


@dataclass(frozen=True)
class Caller:
    """Who gives a command: the person, and their present choices."""

    setup: ev.Setup
    person: Person
    pace: float = 0.0  # the demo model's seconds per token
    context: Mapping[str, Any] = field(default_factory=dict)  # for an own graph; it is never stored
    # The page gives each graph's Context form instead, as it was typed.
    contexts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def carry_on(self, graph: str, **changes: Any) -> ev.Setup:
        """Whatever runs next uses the present choices. But a turn's checkpoints fit only its own `graph`."""
        return self.setup.model_copy(update={"graph": graph, **changes})
