"""Complete a question from the turns before it: "and Beijing?", "which is warmer?", "times 3"."""

import re
from dataclasses import dataclass, field, replace

from .memory import facts
from .places import is_known, names_only, places, same_place
from .question import WEATHER, Request, read_question, read_zones, tidy_query
from .results import is_tomorrow, number, reading
from .text import LONGEST_READ, has
from .toolbox import Toolbox
from .turns import Step, Turn

GOES_ON = re.compile(r"^(?:(?:and )?(?:what|how) about|and) (.+)|^(?:那么?)?(.+)呢\W*$", re.IGNORECASE)
AT_HOME = r"\b(?:here|my city|i live|home)\b|这里|这儿|我[这家住]"


@dataclass
class Context:
    """What a follow-up question may refer to in the earlier turns."""

    topic: Request = field(default_factory=Request)
    chinese: bool = False
    cities: tuple[str, ...] = ()
    """The cities that a comparison would now be about."""
    weather: dict[tuple[str, str], Step] = field(default_factory=dict)
    home: str = ""
    number: str = ""
    answer: str = ""

    def absorb(self, request: Request, turn: Turn) -> None:
        self.chinese = request.chinese
        if not request.filename:
            self.answer = turn.answer[:LONGEST_READ]
        for step in turn.using("weather"):
            if found := reading(step):
                self.weather[lookup(step)] = step
                self.number = str(found.celsius)
        for step in turn.using("calculate"):
            self.number = number(step)

        if request.weather:
            # The calls say which cities were looked up; the question may have been overruled by an edit.
            called = [step.argument("city") for step in (*request.recalled, *turn.using("weather"))]
            request = replace(request, cities=distinct(*called) or request.cities)
            self.cities = distinct(*self.cities, *request.cities)[-max(2, len(request.cities)) :]
        if request.weather or request.calculations or request.query or request.zones:
            self.topic = request


def understand(turns: list[Turn], toolbox: Toolbox, known: str = "") -> Request:
    """`known` is what the prompt says about the user."""
    context, request = Context(home=home_in(known)), Request()
    for turn in turns:
        request = read_question(
            turn.question,
            can_search=toolbox.pick("search") is not None,
            previous_number=context.number,
            was_chinese=context.chinese,
        )
        context.home = home_in(request.text) or context.home
        request = complete(request, context)
        context.absorb(request, turn)
    return request


def home_in(text: str) -> str:
    return next(iter(places(facts(text).get("city", ""))), "")


def complete(request: Request, context: Context) -> Request:
    topic = context.topic
    relates = bool(request.comparison or request.combination)
    bare = names_only(request.text) and not (request.calculations or request.zones or request.filename)
    goes_on = GOES_ON.search(request.text)
    names_city = bool(request.cities) and bool(
        goes_on or all(map(is_known, request.cities)) or not topic.cities
    )

    if request.weather and not (topic.weather and bare and not has(WEATHER, request.text)):
        return complete_weather(request, context)
    if topic.weather and bare and (names_city or (not request.cities and (request.days or relates))):
        if not relates and (not request.cities or not topic.cities):
            request = replace(request, comparison=topic.comparison, combination=topic.combination)
        return complete_weather(
            replace(request, weather=True, query="", days=request.days or topic.days), context
        )
    if topic.zones and bare and goes_on and request.cities:
        return replace(request, zones=read_zones(request.text, request.cities, request.chinese))
    if topic.query and goes_on and not request.needs_tools and not has(r"\byou\b|你", request.text):
        return replace(request, query=tidy_query(goes_on[1] or goes_on[2]))
    if request.filename and not request.content and not replace(request, filename="").needs_tools:
        return replace(request, content=context.answer)
    return request


def complete_weather(request: Request, context: Context) -> Request:
    topic = context.topic if context.topic.weather else Request(cities=context.cities)
    cities = request.cities or topic.cities
    if context.home and not request.cities and (not cities or has(AT_HOME, request.text)):
        cities = (context.home,)
    days = request.days or (() if request.cities else topic.days) or ("today",)
    if not (request.comparison or request.combination) or len(request.cities) > 1:
        return replace(request, cities=cities, days=days)

    if len(cities) == 1 and "tomorrow" in request.days and not has(r"\bwhich\b|哪|谁", request.text):
        days = distinct("today", *days)
    elif request.cities:
        cities = distinct(*context.cities, *cities)[-2:]
        days = request.days or topic.days or days
    else:
        cities = context.cities
    keys = [(same_place(city), day) for city in cities for day in days]
    recalled = tuple(context.weather[key] for key in keys if key in context.weather)
    return replace(request, cities=cities, days=days, recalled=recalled)


def lookup(step: Step) -> tuple[str, str]:
    return same_place(step.argument("city")), "tomorrow" if is_tomorrow(step) else "today"


def distinct(*names: str) -> tuple[str, ...]:
    """Each one once, in the order of its last mention."""
    latest = {same_place(name): name for name in reversed(names) if name}
    return tuple(reversed(latest.values()))
