"""Whatever happened in a conversation, a turn that goes into the test passes it."""

import random
from contextlib import suppress

from playground.export.project import make_project
from playground.refusal import Refusal
from playground.sharing.gate import Gate
from playground.trace import recording
from tests.driving import TWO_CITIES
from tests.engine.test_any_mix import FAULTS, edit, go_on, send, send_and_stop
from tests.trace.test_strangers import mutated


def choose(agent, dice):
    agent.choose(
        tools=dice.choice([("get_weather", "calculate"), ("calculate", "get_weather", "current_time")]),
        step_limit=dice.choice([3, 12, 25]),
        step_mode=dice.random() < 0.2,
        approve=dice.random() < 0.3,
        faults=(dice.choice([*FAULTS, "tool_empty", "tool_injection"]),) if dice.random() < 0.3 else (),
    )


def test_every_turn_that_is_kept_passes(driver, export):
    dice, agent = random.Random("supervisor"), driver(graph="supervisor")
    agent.ask(TWO_CITIES)
    passed = []
    for move in dice.choices([send, send_and_stop, go_on, go_on, go_on, edit, edit, choose], k=14):
        move(agent, dice)
        if agent.tip.ended.outcome == "answered" and (exported := export(agent)).project.turns_tested:
            passed += exported.replay()
    assert passed


def test_a_strangers_trace_is_exported_or_refused():
    exported = 0
    for seed in range(40):
        with suppress(Refusal):
            branch = recording.load(mutated(random.Random(seed))).branch
            exported += bool(make_project(branch.tip.setup, Gate([]), branch))
    assert exported
