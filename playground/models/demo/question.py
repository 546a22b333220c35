"""Read one question by itself: what it asks for, and about what."""

import re
from dataclasses import dataclass
from typing import Literal

from .arithmetic import TO_FAHRENHEIT, calculations, starting_from
from .memory import asks_memory, without_facts
from .places import is_known, names_only, places, time_zone
from .saving import split_off_saving
from .text import HAN, LONGEST_READ, has, plain
from .turns import Step

Comparison = Literal["warmer", "colder"]
Combination = Literal["difference", "average", "sum"]

WEATHER = (
    r"\b(?:weather|temp(?:erature)?s?|forecasts?|rain(?:ing|y)?|snow(?:ing)?|umbrella|sunny|cloudy|windy"
    r"|(?:warm|cold|cool)(?:er|est)|hotte(?:r|st)|how (?:hot|warm|cold)|many degrees"
    r"|humid(?:ity)?|jacket|coat|(?:i|to) wear|(?:is|be|it'?s) (?:\w+ ){0,2}(?:hot|warm|cold))\b"
    r"|天气|气温|温度|温差|[下有][雨雪]|带伞|多少度|几度|穿什么|穿啥|湿度"
    r"|暖和|凉快|[更最多][冷热暖]|[冷热](?:吗|不|还是|一[点些]|多少|\W*$)"
)
COMPARISONS: dict[Comparison, str] = {
    "colder": r"\b(?:colde|coole|lowe)(?:r|st)\b|[更最][冷低]|凉快|(?:[比哪谁]).{0,12}[冷低]",
    "warmer": (
        r"\b(?:warme|hotte|highe)(?:r|st)\b|\b(?:compar|vs\b|versus)"
        r"|比|哪[个里儿边一座]|谁|[更最][热暖高]"
    ),
}
COMBINATIONS: dict[Combination, str] = {
    "difference": (
        r"\bdiffer|\bgap\b|how (?:much|many degrees) \w+er\b|by how much"
        r"|差|[高低热冷暖和]了?(?:多少|几度)"
    ),
    "average": r"\b(?:average|mean)\b|平均",
    "sum": r"\b(?:sum|total)\b|之和|总和|加起来",
}
DAYS = {
    "other": (
        r"after tomorrow|yesterday|\b(?:next|last|this) (?:week|month)|\bin \d+ days"
        r"|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day|weekend"
        r"|[后昨前]天|[下上这本]周|周末|(?:周|星期)[一二三四五六日天]|未来"
    ),
    "today": r"\b(?:today|tonight|now)\b|今[天日晚]|现在",
    "tomorrow": r"\btomorrow\b|明[天日早晚]",
}
TIME = (
    r"\b(?:what|current|local|the) (?:time|date)\b(?! (?:complexity|of))|\btime (?:in|now)\b|what day is"
    r"|today's date|几点|几号|星期几|(?:现在|当前|当地).{0,6}时间|时间是|今天.?日期"
)
ENGLISH_OPENING = r"^(?:what|which|who|how|is|will|search|look|tell|compare|write|save|weather|my|and)[ ']"
ZONE = re.compile(r"(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/[A-Za-z_/-]+|UTC|GMT")
SEARCH = re.compile(
    r"(?:\b(?:search|google)(?: (?:on |in )?(?:the web|the internet|online|wikipedia))?(?: for| about)?\b"
    r"|(?:搜索|搜|检索)(?:一下|一搜)?)[ :]*(.+)",
    re.IGNORECASE,
)
LOOK_UP = re.compile(
    r"(?:\b(?:look up|find(?: out)?(?: information)?(?: about)?|tell me about"
    r"|(?:who|what)(?: is| was| are| were|'s)) "
    r"|查(?:一下|一查|找|询|查)?|什么是|谁是|介绍(?:一下)?)(.+)|^(.+)是(?:什么|谁)"
    r"|^((?:who|when|where|why|how (?:does|do|did|to)|explain) .+|.*(?:\bnews\b|新闻).*)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Request:
    text: str = ""
    chinese: bool = False

    weather: bool = False
    cities: tuple[str, ...] = ()
    days: tuple[str, ...] = ()
    comparison: Comparison | None = None
    combination: Combination | None = None
    recalled: tuple[Step, ...] = ()
    """Weather from earlier turns, which need not be looked up again."""

    calculations: tuple[str, ...] = ()
    """With "@" for the result before, or at first for each temperature."""
    query: str = ""
    zones: tuple[str, ...] = ()
    filename: str = ""
    content: str = ""

    @property
    def needs_tools(self) -> bool:
        return bool(self.weather or self.calculations or self.query or self.zones or self.filename)

    def say(self, english: str, chinese: str) -> str:
        return chinese if self.chinese else english


def read_question(question: str, *, can_search: bool, previous_number: str, was_chinese: bool) -> Request:
    text = plain(question)
    chinese = is_chinese(text, otherwise=was_chinese or "？" in question)
    # A long question is read only in part. That does for small talk, but not for a sum or a file.
    whole = len(question) <= LONGEST_READ
    task, filename, content = split_off_saving(text, is_task) if whole else (text, "", "")
    task = "" if asks_memory(task) and not has(WEATHER, task) else without_facts(task)

    cities = places(ZONE.sub("", task))
    combination = next((name for name, words in COMBINATIONS.items() if has(words, task)), None)
    comparison = next((name for name, words in COMPARISONS.items() if has(words, task)), None)
    weather = has(WEATHER, task) or compares_cities(task, cities, comparison or combination)
    days = tuple(day for day, words in DAYS.items() if has(words, task))
    weather = weather or is_city_alone(task, cities, days)
    search = SEARCH.search(task) if can_search or not weather else None
    zones = read_zones(task, cities, chinese) if has(TIME, task) and not search else ()
    steps = calculations(task) if whole and not search else ()
    # "The temperature times 2" and "25度是多少华氏度" have a word of weather, and no place to look up.
    converts = not (cities or comparison or days) and bool(starting_from(previous_number, steps))
    weather = weather and not search and not converts and not (zones and not has(WEATHER, task))
    if not weather:
        steps = starting_from(previous_number, steps)
    elif combination in ("difference", "sum"):
        steps = tuple(step for step in steps if TO_FAHRENHEIT not in step)  # adding 32 would be wrong
    if not (search or weather or zones or steps or is_about_us(task)):
        search = LOOK_UP.search(task)
        if search and not re.search(r"[^\W\d]", search[search.lastindex or 0]):
            search = None  # arithmetic that could not be read, such as "what is 5!"

    return Request(
        text=text,
        chinese=chinese,
        weather=weather,
        cities=cities,
        days=days,
        comparison=comparison,
        combination=combination,
        calculations=steps,
        query=tidy_query(search[search.lastindex or 0]) if search else "",
        zones=zones,
        filename=filename,
        content=content,
    )


def is_chinese(text: str, *, otherwise: bool) -> bool:
    """A Chinese name in an English sentence leaves it English. Bare arithmetic has no language."""
    if HAN.search(text):
        return not has(ENGLISH_OPENING, text)
    return otherwise and not has(r"[a-z]{2}", text)


def compares_cities(text: str, cities: tuple[str, ...], cue: str | None) -> bool:
    """Comparing Beijing and Hangzhou means their weather, but comparing Python and Java does not."""
    return bool(cue) and len(cities) > 1 and names_only(text) and any(map(is_known, cities))


def is_city_alone(text: str, cities: tuple[str, ...], days: tuple[str, ...]) -> bool:
    """A city by itself or with a day means its weather, but "Where is Beijing?" does not."""
    if not cities or not all(map(is_known, cities)):
        return False
    return names_only(text) if days else text.strip(" ?.!。").lower() == cities[0].lower()


def is_task(text: str) -> bool:
    return has(WEATHER, text) or has(TIME, text) or bool(calculations(text))


def is_about_us(text: str) -> bool:
    return has(r"\b(?:you|your|tools|what's up|(?:use|is|does) this)\b|你|工具", text) and not has(
        r"(?:can|could) you|帮我", text
    )


def read_zones(text: str, cities: tuple[str, ...], chinese: bool) -> tuple[str, ...]:
    named = tuple(dict.fromkeys([*ZONE.findall(text), *map(time_zone, cities)]))
    return named or ("Asia/Shanghai" if chinese else "UTC",)


def tidy_query(query: str) -> str:
    query = re.sub(r"(?i) (?:on|in) (?:wikipedia|the web)| online\b|,? please\b|^关于", "", query[:200])
    return query.strip(" ?.!,。\"'“”")
