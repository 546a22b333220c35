"""Holds one run to the terms of a loan: it gets the host's key only where it is charged for each call."""

import json
import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool

from playground.hosting.lending import Loan
from playground.keys import SERVICES, Keyring
from playground.refusal import Refusal
from playground.tools import build_tool
from playground.trace.events import Fault, Outcome, Setup

# Only the host can mend these, and the service's words may quote a part of the key.
HOSTS_FAULTS = {"wrong_key", "no_balance", "unreachable", "not_an_api", "model_not_found"}

log = logging.getLogger(__name__)


class Borrowing:
    def __init__(self, loan: Loan, setup: Setup, keyring: Keyring) -> None:
        self.loan, self.terms = loan, loan.lending
        self.model = loan.lends_model(setup.model, keyring)
        self.tools = {name for name in setup.tools if loan.lends_tool(name, keyring)}
        self.setup = setup.model_copy(update={"step_limit": min(setup.step_limit, self.terms.max_steps)})
        self.keyring = Keyring(loan.environ)  # with nothing typed, so the key goes to its own URL
        self.refusals: list[Refusal] = []  # of tool calls; the run ends with the step that made them

    def check_question(self, question: str) -> None:
        if len(question) > self.terms.max_question:
            raise Refusal("lent_question_too_long", length=len(question), limit=self.terms.max_question)

    def charge_request(self, body: Mapping[str, Any]) -> None:
        if (length := len(json.dumps(body, ensure_ascii=False))) > self.terms.max_context:
            raise Refusal("lent_context_full", length=length, limit=self.terms.max_context)
        self.loan.charge()

    def tool(self, name: str, workspace: Path) -> BaseTool:
        tool = build_tool(name, self.keyring, workspace)
        return LentTool(
            name=tool.name,
            description=tool.description,
            args_schema=tool.args_schema or tool.get_input_schema(),
            inner=tool,
            charge=self._charge_tool,
            redact=self.redact,
        )

    def _charge_tool(self) -> bool:
        """Graphs turn a tool's exception into a result and go on, so the refusal is kept for the runner."""
        try:
            self.loan.charge()
        except Refusal as refusal:
            self.refusals.append(refusal)
            return False
        return True

    def redact(self, text: str) -> str:
        """Hide the host's keys, and the addresses of the host's own servers."""
        text = self.keyring.redact(text)
        for name, service in SERVICES.items():
            url = self.keyring.configured_endpoint(name).url
            if url not in (service.url, *service.regions.values()) and self.keyring.ready(name):
                text = text.replace(url, "[url]").replace(f"//{urlsplit(url).netloc}", "//[host]")
        return text

    def reword(self, outcome: Outcome, fault: Fault | None) -> Fault | None:
        """Endings whose usual advice a borrower cannot follow."""
        if outcome == "step_limit" and self.setup.step_limit == self.terms.max_steps:
            refusal = Refusal("lent_step_limit", limit=self.terms.max_steps)
        elif fault and self.model and fault.code in HOSTS_FAULTS:
            log.warning("The lent model failed: %s %s", fault.code, fault.facts)
            refusal = Refusal("loan_broken", model=self.setup.model)
        else:
            return fault
        return Fault(code=refusal.code, facts=refusal.facts)


def borrow(loan: Loan | None, setup: Setup, keyring: Keyring) -> Borrowing | None:
    """None for a run that uses nothing of the host's."""
    borrowing = Borrowing(loan, setup, keyring) if loan else None
    if not borrowing or not (borrowing.model or borrowing.tools):
        return None
    borrowing.loan.check()
    return borrowing


class LentTool(BaseTool):
    inner: BaseTool
    charge: Callable[[], bool]
    redact: Callable[[str], str]

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("The playground runs graphs asynchronously.")

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        def error(text: str) -> ToolMessage:
            return ToolMessage(f"Error: {text}", tool_call_id=input["id"], name=self.name, status="error")

        if not self.charge():
            return error("this call was not run, because the host's budget could not pay for it.")
        try:
            result = await self.inner.ainvoke(input, config, **kwargs)
        except Exception as raised:  # or its text would reach the checkpoint as it is
            return error(self.redact(f"{type(raised).__name__}: {raised}"))
        return result.model_copy(update={"content": self.redact(result.text)})
