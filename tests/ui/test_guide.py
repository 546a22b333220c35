from dataclasses import replace
from types import SimpleNamespace

import htpy as h
import pytest

from playground.lessons import Task, Text
from playground.lessons.loading import course
from playground.refusal import Refusal
from playground.trace.log import Trace
from playground.ui.pages.lessons import _label, _review
from playground.ui.panes import guide
from playground.ui.panes.guide import _prose
from playground.wording import word


def test_a_fact_is_text_and_a_doubled_brace_is_a_brace():
    html = str(_prose(Text("{city}, {{city}} and {{{city}}}", "-"), {"city": "<b>{{x}}"}))
    fact = "<code>&lt;b&gt;{{x}}</code>"
    assert f"{fact}, {{city}} and {{{fact}}}" in html


def test_a_teachers_check_that_raises_is_a_refusal():
    lesson = replace(course()[0]["first_tool"], tasks=[Task(Text("Ask."), lambda turns: turns[0])])
    with pytest.raises(Refusal, match=r"bad_check.*IndexError"):
        _review(SimpleNamespace(trace=Trace()), lesson)


@pytest.mark.parametrize(
    ("returned", "said"), [(None, "returned nothing"), (True, "type bool"), ([], "type list")]
)
def test_a_check_that_returns_no_dict_is_told_what_to_return(returned, said):
    tasks = [Task(Text("Ask."), lambda turns: {}), Task(Text("Again."), lambda turns: returned)]
    with pytest.raises(Refusal) as refused:
        _review(SimpleNamespace(trace=Trace()), replace(course()[0]["first_tool"], tasks=tasks))
    message = word(refused.value.code, refused.value.facts)
    assert said in message and "task 2" in message and "must return a dict" in message


def test_a_title_is_markdown_in_the_heading_the_next_button_and_the_list():
    title = "`bind_tools` is **it**: 2*3*4 <b>"
    lesson = replace(course()[0]["first_tool"], title=Text(title))
    lessons = {"one": lesson, "two": lesson}
    for part in (guide.heading(lessons, "one"), guide.ending(lessons, "one", is_passed=True)):
        assert "<code>bind_tools</code> is <strong>it</strong>: 2*3*4 &lt;b&gt;" in str(h.fragment[part])
    assert _label(title).replace("\u2060", "") == r"` bind_tools ` is **it**\: 2\*3\*4 \<b\>"
