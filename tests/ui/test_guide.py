from playground.lessons import Text
from playground.ui.guide import _prose


def test_a_fact_is_text_and_a_doubled_brace_is_a_brace():
    html = str(_prose(Text("{city}, {{city}} and {{{city}}}", "-"), {"city": "<b>{{x}}"}))
    fact = "<code>&lt;b&gt;{{x}}</code>"
    assert f"{fact}, {{city}} and {{{fact}}}" in html
