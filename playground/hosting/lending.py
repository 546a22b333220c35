"""The host's keys, lent to visitors: what is lent, on what terms, and how much of it is left today.

The unit of a budget is one call to a lent model or tool. `agent.borrowing` holds a run to these terms.
"""

import hashlib
import hmac
import re
import threading
import time
import unicodedata
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from playground.hosting.addresses import UNKNOWN, budget_name
from playground.keys import SERVICES, Keyring
from playground.models import model_choices, normalise, provider_for
from playground.refusal import Refusal
from playground.settings import utc_day, whole_number
from playground.storage.owners import discreetly
from playground.storage.store import EVERYONE, Budget, Store
from playground.tools import TOOLS

PREFIX = "PLAYGROUND_LEND_"
LIMITS = (
    *("calls_per_visitor", "calls_per_day", "simultaneous"),
    *("max_steps", "max_output_tokens", "max_question", "max_context"),
)
# Wrong passcodes from one address, and from all. The first leaves room for a class's typing mistakes.
WRONG_GUESSES, WRONG_GUESSES_IN_ALL, GUESSING_SECONDS = 20, 200, 60

# The time and network of each. They are kept for the whole process, since a guesser can open many sessions.
_wrong_guesses: deque[tuple[float, str]] = deque(maxlen=WRONG_GUESSES_IN_ALL)
_guessing = threading.Lock()


@dataclass(frozen=True)
class Lending:
    models: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    passcode: str = field(default="", repr=False)
    calls_per_visitor: int = 50  # in a UTC day
    calls_per_day: int = 1000
    simultaneous: int = 30  # as many as a class
    max_steps: int = 12
    max_output_tokens: int = 2000
    max_question: int = 2000  # characters
    max_context: int = 60_000  # characters in one request, with its prompt, history and tools
    calls_per_address: int = 0  # 0 for the default of `address_share`
    proxies: int = 0  # between a visitor and this server

    @property
    def address_share(self) -> int:
        """The day's calls for one address. A passcode lifts it, for a class behind one router."""
        if self.passcode:
            return self.calls_per_day
        return self.calls_per_address or max(self.calls_per_visitor, self.calls_per_day // 4)

    def admits(self, typed_passcode: str, network: str = UNKNOWN) -> bool:
        """Ask once and keep the answer: after too many wrong guesses, it refuses to judge any."""
        if not self.passcode or not typed_passcode.strip():
            return not self.passcode
        with _guessing:
            now = time.monotonic()
            recent = [source for at, source in _wrong_guesses if now - at < GUESSING_SECONDS]
            if recent.count(network) >= WRONG_GUESSES or len(recent) == WRONG_GUESSES_IN_ALL:
                raise Refusal("too_many_guesses")
            if not (right := hmac.compare_digest(_digest(typed_passcode), _digest(self.passcode))):
                _wrong_guesses.append((now, network))
            return right


def _digest(passcode: str) -> bytes:
    """Of one length, and the same for the full-width letters of a Chinese keyboard."""
    return hashlib.sha256(unicodedata.normalize("NFKC", passcode).strip().encode(errors="replace")).digest()


def read_lending(environ: Mapping[str, str]) -> Lending | None:
    """None when nothing is lent. Models and tools that need no key are free anyway, and are left out."""
    models = [name for name in map(_model, _names(environ, "MODELS")) if provider_for(name).service]
    tools = [name for name in map(_tool, _names(environ, "TOOLS")) if _keyed_services(name)]
    if not models and not tools:
        return None
    return Lending(
        tuple(dict.fromkeys(models)),
        tuple(dict.fromkeys(tools)),
        environ.get(f"{PREFIX}PASSCODE", "").strip(),
        calls_per_address=_calls_per_address(environ),
        proxies=whole_number(environ, "PLAYGROUND_PROXIES", 0, least=0),
        **{name: whole_number(environ, PREFIX + name.upper(), getattr(Lending, name)) for name in LIMITS},
    )


def _calls_per_address(environ: Mapping[str, str]) -> int:
    variable = f"{PREFIX}CALLS_PER_ADDRESS"
    return whole_number(environ, variable, 250) if environ.get(variable, "").strip() else 0


def _names(environ: Mapping[str, str], what: str) -> list[str]:
    text = re.sub(r"\s*[:：]\s*", ":", environ.get(PREFIX + what, ""))
    return re.findall(r"""[^\s,;，；、\[\]"']+""", text)


def _model(text: str) -> str:
    try:
        name = normalise(text)
    except Refusal:
        raise Refusal("bad_variable", variable=f"{PREFIX}MODELS", example="deepseek:deepseek-flash") from None
    return name.lower() if name.lower() in model_choices() else name  # other servers may mind the case


def _tool(text: str) -> str:
    if text.lower() not in TOOLS:
        raise Refusal("bad_variable", variable=f"{PREFIX}TOOLS", example="tavily_search")
    return text.lower()


def _keyed_services(tool: str) -> list[str]:
    return [name for name in TOOLS[tool].services if SERVICES[name].key_variable]


@dataclass(frozen=True)
class Loan:
    """One visitor's side of the lending. `keyring`, below, is the visitor's own."""

    lending: Lending
    environ: Mapping[str, str] = field(repr=False)
    store: Store
    visitor: str
    admitted: bool
    network: str = field(default=UNKNOWN, repr=False)  # from `addresses.network_of`

    def lends_model(self, model: str, keyring: Keyring) -> bool:
        model = normalise(model)
        return model in self.lending.models and not keyring.has_typed_key(model.partition(":")[0])

    def lends_tool(self, tool: str, keyring: Keyring) -> bool:
        return tool in self.lending.tools and not any(map(keyring.has_typed_key, _keyed_services(tool)))

    def use_today(self) -> tuple[int, int]:
        """This visitor's calls, and everyone's."""
        with discreetly(self.visitor):
            return self.store.calls(utc_day(time.time()), self.visitor)

    def check(self) -> None:
        """Refuse a run that could not make its first call."""
        if self.lending.passcode and not self.admitted:
            raise Refusal("passcode_needed")
        with discreetly(self.visitor):
            for budget in self._budgets(day := utc_day(time.time())):
                if self.store.calls(day, budget.name)[0] >= budget.limit:
                    raise budget.refusal

    def charge(self) -> None:
        day = utc_day(time.time())
        self.store.charge(day, self._budgets(day))

    def _budgets(self, day: str) -> list[Budget]:
        in_all, each, share = (
            self.lending.calls_per_day,
            self.lending.calls_per_visitor,
            self.lending.address_share,
        )
        return [
            Budget(EVERYONE, in_all, Refusal("daily_budget_spent", limit=in_all)),
            Budget(self.visitor, each, Refusal("visitor_budget_spent", limit=each)),
            Budget(budget_name(self.network, day), share, Refusal("address_budget_spent", limit=share)),
        ]
