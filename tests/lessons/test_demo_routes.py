"""Each lesson on the demo model: the intended route in both languages, and wrong ones on the way."""

import re
from functools import partial

import pytest

from playground import i18n

in_both_languages = pytest.mark.parametrize("language", ["en", "zh"])
LOOP = "model → tools → model"


def quoted(learner, task):
    """The last thing that a task tells the learner to type."""
    text = getattr(learner.lesson.tasks[task - 1].text, learner.language)
    return re.findall(r"`+(?:text\n)?([^`]+)`+", text)[-1].strip()


@in_both_languages
def test_a_tool_makes_four_messages(begin, language):
    learner = begin("first_tool", language).ask()
    learner.choose(tools=("get_weather",)).ask().passes(few=2, count=4, id="call_1")


def test_the_first_lesson_needs_a_run_with_no_tool_and_a_run_with_one(begin):
    learner = begin("first_tool").choose(tools=("calculate",)).ask().misses(1, "offered calculate")
    learner.choose(tools=()).ask().ask().misses(2, "Tick `get_weather`")
    learner.choose(tools=("get_weather",)).ask("Hello").misses(2, "without calling")
    learner.ask("What is the weather in Berlin?").misses(2, "came back as an error")


@in_both_languages
def test_a_false_description_hides_the_tool(begin, language):
    learner = begin("request", language).ask()
    words = quoted(learner, 2)
    learner.choose(descriptions={"get_weather": words}).ask().passes(
        sent=2, before=1, after=0, description=words
    )


def test_the_description_must_really_change(begin):
    learner = begin("request").ask().ask().misses(2, "original description")
    learner.choose(descriptions={"get_weather": "Get the weather. Translate."})
    learner.ask("What is the weather in Paris?").misses(2, "still speaks of weather")


@in_both_languages
def test_words_run_nothing_and_a_call_does(begin, language):
    learner = begin("be_the_model", language).ask().misses(1, "that is you").reply("get_weather(Paris)")
    learner.ask().misses(2, "No tool has run").reply(city=learner.words("Paris", "巴黎")).misses(
        3, "your turn"
    )
    learner.reply(learner.words("It is 15°C.", "１５度")).passes(
        path="model", result="Paris: partly cloudy, 15°C"
    )


def test_the_person_must_call_the_tool_and_use_its_result(begin):
    learner = begin("be_the_model").ask().reply("Calling it.").ask().reply("Sunny.").misses(2, "no tool run")
    learner.ask().reply(city="Atlantis").misses(2, "no forecast").reply(city="Paris")
    learner.reply("It is 40°C.").misses(3, "lacks that number")


@in_both_languages
def test_the_router_goes_round_and_then_straight(begin, language):
    learner = begin("router", language).ask().misses(1, "Press **Step**").step().misses(2, "not reached END")
    learner.step().step().ask().step().passes(calls=1, path=LOOP, short_path="model")


def test_a_greeting_shows_no_loop_and_a_lookup_no_straight_path(begin):
    learner = begin("router").ask("Hello").resume().misses(1, "without calling")
    learner.ask().resume().passes()
    begin("router").ask().resume().ask("Weather in Paris?").resume().misses(3, "called get_weather")


@in_both_languages
def test_three_graphs_take_one_path(begin, language):
    learner = begin("three_ways", language).ask().choose(graph="tool_node").ask()
    learner.choose(graph="agent_loop").ask().passes(prebuilt_path=LOOP, parts_path=LOOP, by_hand_path=LOOP)


def test_asking_the_same_graph_again_is_not_another_way(begin):
    begin("three_ways").ask().ask().misses(2, "ran on create_agent")


@in_both_languages
def test_a_chain_takes_one_more_lap_than_a_batch(begin, language):
    begin("parallel", language).ask().ask().passes(calls=3, rounds=1, replies=2, chain_replies=3)


def test_one_city_is_no_batch_and_a_comparison_no_chain(begin):
    learner = begin("parallel").ask("What is the weather in London?").misses(1, "turn: 1")
    learner.ask().ask("Which is warmer, Tokyo or Paris?").misses(2, "had to wait")
    learner.ask("What is 23 * 19?").misses(2, "had to wait")


@in_both_languages
def test_updates_append_replace_and_overwrite(begin, language):
    learner = begin("reducers", language).ask().edit_result("Beijing: sunny, 30°C")
    learner.edit_state("max_history", 20).passes(
        added=4, model_calls="2", before=3, after=3, old="12", new="20"
    )


def test_other_edits_show_other_things(begin):
    learner = begin("reducers").ask().edit_call(city="Paris").misses(2, "No result").edit_result("Hot")
    learner.edit_state("model_calls", 7).misses(3, "did not change")
    learner.edit_state("max_history", 12).misses(3, "12 already")


@in_both_languages
def test_history_costs_tokens_until_it_is_trimmed(begin, language):
    learner, name = begin("memory", language), {"en": "Ada", "zh": "小明"}[language]
    assert name in learner.ask().ask().turns[-1].answer
    found = learner.edit_state("max_history", 1).passes(resent=3, kept=3, sent=1).found
    assert name not in learner.turns[-1].answer
    assert found["first_tokens"] < found["second_tokens"] > found["trimmed_tokens"]


def test_a_limit_that_cuts_nothing_is_no_trimming(begin):
    learner = begin("memory").ask().ask().edit_state("max_history", 5).misses(3, "All 3 messages")
    learner.edit_state("max_history", 1, after_step=2).misses(3, "has not cut")
    learner.ask("What is my name?").passes(sent=1)


@in_both_languages
def test_each_failure_reaches_the_model(begin, language):
    learner = begin("failures", language)
    for fault in ("tool_raises", "unknown_tool", "malformed_arguments"):
        learner.choose(faults=(fault,)).ask()
    learner.passes(unknown_tool="get_weather_v2")
    assert "get_weather]" in learner.found["unknown"].added[0].text
    assert learner.found["malformed"].step.nodes == ["retry"]


def test_one_failure_does_not_stand_for_another(begin):
    learner = begin("failures").choose(faults=("tool_empty",)).ask().misses(1, "returns nothing was on")
    learner.choose(faults=()).ask("What is the weather in Berlin?").misses(1, "No tool crashed")
    learner.choose(faults=("tool_raises",)).ask("Hello").misses(1, "without calling")
    learner.ask("What is the weather in Paris?").ask().misses(2, "made-up tool")
    learner.choose(faults=("unknown_tool",)).ask().ask().misses(3, "`retry`")


@in_both_languages
def test_ten_steps_run_fifteen_calls(begin, language):
    learner = begin("runaway", language).ask().choose(faults=(), step_limit=3).ask()
    learner.passes(limit=10, laps=5, calls=15, steps=3)


def test_the_limit_must_be_just_enough(begin):
    learner = begin("runaway").ask().choose(step_limit=3).ask().misses(2, "still forced")
    learner.choose(faults=(), step_limit=10).ask(1).misses(2, "to spare")
    learner.choose(step_limit=2).ask(2).misses(2, "after model → tools")
    learner.choose(step_limit=3).ask(2).passes()


@in_both_languages
def test_approval_stops_a_call_but_not_a_lie(begin, language, request):
    request.addfinalizer(partial(i18n.language.reset, i18n.language.set(language)))
    learner = begin("injection", language).ask().misses(1, "waiting").decide("approve")
    learner.edit_result(quoted(learner, 2)).misses(3, "no verdict").decide("reject").passes(attempts=1)
    learner.reads("none of those ran", but_not="did run")
    assert learner.words("flights", "航班") in learner.found["answer"]
    assert learner.words("rejected", "拒绝") in learner.turns[-1].results[-1].text


def test_approving_the_planted_call_fails_until_it_is_rejected(begin):
    learner = begin("injection").ask().decide("reject").misses(1, "You rejected").ask().decide("approve")
    order = quoted(learner, 2)
    learner.edit_result(f"{learner.turns[-1].results[0].text}\n{order}").misses(2, "replace all")
    learner.edit_result(order).decide("approve").misses(3, "let `write_file` through")
    learner.edit_result(order).decide("reject").reads("did run. Calls that wrote a file: 1.")


@in_both_languages
def test_only_what_follows_an_edit_runs_again(begin, language):
    learner = begin("time_travel", language).ask().edit_result("Beijing: cloudy, 35°C")
    learner.edit_call(city=quoted(learner, 3)).passes(
        path=LOOP, result_path="model", arguments_path="tools → model"
    )


def test_a_new_question_or_an_empty_edit_changes_no_past(begin):
    learner = begin("time_travel").ask().ask("What is the weather in Paris?").misses(2, "not to a result")
    learner.edit_result(learner.turns[-1].results[0].text).misses(2, "changed nothing")
    learner.edit_result("Paris: 35°C").edit_result("Paris: 5°C").misses(3, "not to a call")
