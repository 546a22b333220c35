from playground.models.provider import CompatibleProvider, Price
from playground.services import Service

PEAK_HOURS = (*range(1, 4), *range(6, 10))  # UTC, Monday to Friday; other times cost half
FLASH, PRO = Price(0.006, 0.30, 1.20), Price(0.044, 1.32, 3.96)

PROVIDER = CompatibleProvider(
    name="deepseek",
    service=Service("DeepSeek", "https://api.deepseek.com", ("DEEPSEEK_API_BASE",), "DEEPSEEK_API_KEY"),
    models=("deepseek-flash", "deepseek-v4-pro"),
    retired={"deepseek-chat": "off", "deepseek-reasoner": "on"},
    thinking_on={"thinking": {"type": "enabled"}},
    thinking_off={"thinking": {"type": "disabled"}},
    quirks={"return_reasoning": True},
    wordings={"moderation": "content exists risk", "model_not_found": "supported (api )?model names"},
    # genai-prices has the same figures, but charges the peak price at weekends too.
    prices={"deepseek-flash": FLASH, "deepseek-v4-flash": FLASH, "deepseek-v4-pro": PRO},
    price_factor=lambda at: 1 if at.weekday() < 5 and at.hour in PEAK_HOURS else 0.5,
)
