from datetime import datetime

import pytest
from genai_prices import Usage, calc_price

from playground.models.prices import cost

MILLION = 1_000_000


def cost_at(time, model="deepseek:deepseek-flash"):
    at = datetime.fromisoformat(time)
    return cost(model, input_tokens=3 * MILLION, cached_tokens=MILLION, output_tokens=MILLION, at=at)


@pytest.mark.parametrize(
    ("model", "dollars"),
    [("deepseek-flash", 1.806), ("deepseek-v4-flash", 1.806), ("deepseek-v4-pro", 6.644)],
)
def test_cached_uncached_and_output_tokens_each_have_a_price(model, dollars):
    assert cost_at("2026-12-21T02:00Z", f"deepseek:{model}") == pytest.approx(dollars)


@pytest.mark.parametrize("time", ["21T01:00Z", "21T03:59Z", "25T06:00Z", "25T09:59Z", "21T17:00+08:00"])
def test_weekday_peak_hours_cost_the_full_price(time):
    assert cost_at(f"2026-12-{time}") == pytest.approx(1.806)


@pytest.mark.parametrize("time", ["21T00:59Z", "21T04:00Z", "21T10:00Z", "26T02:00Z", "21T02:00+08:00"])
def test_other_hours_and_weekends_cost_half(time):
    assert cost_at(f"2026-12-{time}") == pytest.approx(0.903)


def test_other_prices_come_from_genai_prices():
    usage = Usage(input_tokens=3 * MILLION, cache_read_tokens=MILLION, output_tokens=MILLION)
    at = datetime.fromisoformat("2026-12-21T02:00Z")
    listed = calc_price(usage, "gpt-5.4-mini", provider_id="openai", genai_request_timestamp=at).total_price
    assert cost_at("2026-12-21T02:00Z", "openai:gpt-5.4-mini") == float(listed) > 0


@pytest.mark.parametrize("model", ["ollama:gpt-5.4-mini", "demo", "qwen:qwen-plus", "openai:deepseek-flash"])
def test_an_unknown_price_is_not_guessed(model):
    assert cost_at("2026-12-21T02:00Z", model) is None
