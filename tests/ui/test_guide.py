from dataclasses import replace
from types import SimpleNamespace

import pytest

from playground.lessons import Task, Text
from playground.lessons.loading import course
from playground.refusal import Refusal
from playground.trace.log import Trace
from playground.ui.guide import _prose
from playground.ui.lessons import _review


def test_a_fact_is_text_and_a_doubled_brace_is_a_brace():
    html = str(_prose(Text("{city}, {{city}} and {{{city}}}", "-"), {"city": "<b>{{x}}"}))
    fact = "<code>&lt;b&gt;{{x}}</code>"
    assert f"{fact}, {{city}} and {{{fact}}}" in html


def test_a_teachers_check_that_raises_is_a_refusal():
    lesson = replace(course()[0]["first_tool"], tasks=[Task(Text("Ask."), lambda turns: turns[0])])
    with pytest.raises(Refusal, match=r"bad_check.*IndexError"):
        _review(SimpleNamespace(trace=Trace()), lesson)
