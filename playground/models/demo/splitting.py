"""Split a request into tasks, worded so that each can be read again as a question of its own."""

import re

from .question import WEATHER, Request
from .text import clip

CLAUSE_BREAK = re.compile(r"[;\n]|,? (?:and )?then |,?然后", re.IGNORECASE)
RELATIONS = {
    "difference": ("Work out the difference between their temperatures", "计算它们的温差"),
    "average": ("Work out the average of their temperatures", "计算它们的平均气温"),
    "sum": ("Work out the sum of their temperatures", "计算它们的气温之和"),
    "warmer": ("Tell which is warmer", "比较哪个更暖和"),
    "colder": ("Tell which is colder", "比较哪个更冷"),
}


def split(request: Request, *, independent: bool) -> list[str]:
    """The request's tasks. If they are `independent`, none may use another's result."""
    say = request.say
    if request.filename:  # the file's content comes from all the tasks before it
        return [request.text]
    lookups = [
        *weather_tasks(request, independent),
        *(say(f"Tell the time in {zone}", f"{zone} 现在几点") for zone in request.zones),
        *([say(f"Search for {request.query}", f"搜索{request.query}")] if request.query else []),
    ]
    sums = [
        say("Calculate ", "计算 ") + each.replace("@", say("the result", "结果"))
        for each in (folded(request.calculations) if independent else request.calculations)
    ]
    tasks = [*sums, *lookups] if sums_come_first(request.text) else [*lookups, *sums]
    return tasks or [clip(part, 400) for part in CLAUSE_BREAK.split(request.text) if part.strip()]


def weather_tasks(request: Request, independent: bool) -> list[str]:
    if not request.weather:
        return []
    if not request.cities or "other" in request.days:
        return [request.text]
    say, cities = request.say, request.cities
    if len(cities) > 2 and not independent:  # one task for all of them keeps the plan short
        cities = (say(" and ", "和").join(cities),)
    tasks = [
        say(f"Check the weather in {city} {day}", f"查询{city}{'今天' if day == 'today' else '明天'}的天气")
        for city in cities
        for day in request.days
    ]
    relation = request.combination or request.comparison
    return [*tasks, say(*RELATIONS[relation])] if relation and not independent else tasks


def folded(calculations: tuple[str, ...]) -> list[str]:
    """A calculation that carries on from another becomes one expression with it."""
    whole: list[str] = []
    for each in calculations:
        if "@" not in each:
            whole.append(each)
        elif whole:
            whole[-1] = each.replace("@", f"({whole[-1]})")
    return whole


def sums_come_first(text: str) -> bool:
    first = re.search(rf"(\d)|{WEATHER}", text, re.IGNORECASE)
    return bool(first and first[1])
