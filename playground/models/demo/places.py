"""Find the places in a question: what is left once the ordinary words are gone, if it stands like a name."""

import re
from dataclasses import dataclass
from functools import cache
from zoneinfo import available_timezones

from .vocabulary import CHINESE_CITIES, CHINESE_WORDS, ENGLISH_WORDS, SHORT_NAMES, WORLD_CITIES, ZONES

ENGLISH_NAMES = CHINESE_CITIES | WORLD_CITIES
KNOWN = {name.lower() for pair in ENGLISH_NAMES.items() for name in pair}
MOST_PLACES = 12

LATIN_WORD = re.compile(r"St\.|[A-Za-zÀ-ÖØ-öø-ɏ]+(?:(?:-|'(?!s\b))[A-Za-zÀ-ɏ]+)*")
# Known cities come first, since 呼和浩特 has an "and" in it.
CHINESE_WORD = re.compile("|".join([*ENGLISH_NAMES, *sorted(CHINESE_WORDS, key=len, reverse=True)]))
SENTENCE_START = re.compile(r"(?:^|[.!?。\n])\s*$")
LEADS_IN = re.compile(r"\b(?:in|for|at|of|about|between|than|compare|is|and)\s$", re.IGNORECASE)
LEADS_OUT = re.compile(r"(?:'s)? (?:weather|temp|forecast)|市?的?(?:[今明]天|现在)?的?(?:天气|气温|温度)")
JOIN = r"(?:\b(?:and|or|vs|versus|than|with)\b\.?|[&、和与跟比或]|还是)"


@dataclass(frozen=True)
class Candidate:
    name: str
    before: str
    after: str

    @property
    def certain(self) -> bool:
        if self.name.lower() in KNOWN:
            return True
        return self.name[0].isupper() and not SENTENCE_START.search(self.before)

    @property
    def likely(self) -> bool:
        return bool(LEADS_IN.search(self.before) or LEADS_OUT.match(self.after))

    @property
    def possible(self) -> bool:
        return not self.name[0].islower() and not self.before.endswith(("天气", "气温"))  # 天气真好

    @property
    def listed(self) -> bool:
        if re.search(rf"{JOIN} ?$", self.before) or re.match(rf" ?{JOIN}", self.after):
            return True
        return self.before.endswith(", ") and self.after.startswith(",") and self.name.isascii()

    def is_region_of(self, place: "Candidate") -> bool:
        """True for Oregon in "Portland, Oregon", but not in a list such as "Oslo, Bergen or Paris"."""
        follows = place.after.startswith(f", {self.name[:10]}")
        return follows and self.name[0].isupper() and not self.listed and not is_known(self.name)


def places(text: str) -> tuple[str, ...]:
    spans = sorted([*latin_spans(text), *chinese_spans(text)])
    found = [Candidate(text[a:b], text[max(0, a - 12) : a], text[b : b + 16]) for a, b in spans]
    sure = (
        [each for each in found if each.certain]
        or [each for each in found if each.likely][:1]
        or [each for each in found if each.possible][:1]
    )
    # After a capitalised name, the next must be capitalised too: "Oslo and explain" lists one place.
    lower_case = any(each.name[0].islower() for each in sure)
    chosen = [each for each in found if each in sure or (each.listed and (lower_case or each.possible))]
    names: list[str] = []
    for before, each in zip([None, *chosen], chosen, strict=False):
        if before and each.is_region_of(before):
            names[-1] += f", {each.name}"
        else:
            names.append(SHORT_NAMES.get(each.name.lower(), each.name))
    unique = {same_place(name): name.title() if name.islower() else name for name in names}
    return tuple(unique.values())[:MOST_PLACES]


def names_only(text: str) -> bool:
    """Whether the text has nothing to say but its places, as in "and Beijing?"."""
    return len(latin_spans(text)) + len(chinese_spans(text)) == len(places(text))


def latin_spans(text: str) -> list[tuple[int, int]]:
    runs: list[list[re.Match[str]]] = []
    for word in LATIN_WORD.finditer(text):
        if len(word[0]) < 2 or word[0].lower().split("'")[0] in ENGLISH_WORDS:
            continue
        if runs and text[runs[-1][-1].end() : word.start()] == " " and runs[-1][-1][0].lower() not in KNOWN:
            runs[-1].append(word)
        else:
            runs.append([word])
    names = [name_within(run) for run in runs]
    return [(name[0].start(), name[-1].end()) for name in names if len(name) <= 4]


def name_within(run: list[re.Match[str]]) -> list[re.Match[str]]:
    last = run[-1]
    if last[0].lower() in KNOWN and run[0][0] not in ("New", "East", "West", "North", "South"):
        return [last]
    capitals = [index for index, word in enumerate(run) if word[0][0].isupper()]
    return run[capitals[0] : capitals[-1] + 1] if capitals else run


def chinese_spans(text: str) -> list[tuple[int, int]]:
    known = [word.span() for word in CHINESE_WORD.finditer(text) if word[0] in KNOWN]
    rest = CHINESE_WORD.sub(lambda word: " " * len(word[0]), text)
    return known + [run.span() for run in re.finditer(r"[一-鿿]+", rest) if 2 <= len(run[0]) <= 10]


def is_known(name: str) -> bool:
    return name.lower() in KNOWN or name.lower() in time_zones()


def same_place(name: str) -> str:
    """A key that is equal for 北京, Beijing and beijing."""
    return ENGLISH_NAMES.get(name, name).lower()


def time_zone(place: str) -> str:
    """An unknown place is passed on as it is, for the tool to judge."""
    return time_zones().get(same_place(place.partition(",")[0]), place)


@cache
def time_zones() -> dict[str, str]:
    zones = {zone.split("/")[-1].replace("_", " ").lower(): zone for zone in sorted(available_timezones())}
    return {city.lower(): "Asia/Shanghai" for city in CHINESE_CITIES.values()} | ZONES | zones
