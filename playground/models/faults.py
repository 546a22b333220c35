"""Names what went wrong with a model service, so that a panel can word it.

Services disagree on statuses (no balance is 402, 429 or 400), so wording is tried before status.
"""

import re
import sys

LONGEST_QUOTE = 500

WORDINGS = {
    "no_balance": (
        r"insufficient[_ ]balance|insufficient_quota|arrearage|AllocationQuota\.FreeTierOnly"
        r"|credit_balance_exhausted|(spend|usage)_limit_exceeded|billing_(hard_limit_reached|not_active)"
    ),
    "no_access": (
        r"country, region, or territory not supported|ip not authorized"
        r"|AccessDenied\.Unpurchased|(Model|Workspace)\.AccessDenied"
    ),
    "model_loading": r'"loading model"',
    "model_too_big": r"requires more system memory|cudaMalloc failed",
    "unparsed_call": r"failed to parse input at pos|error parsing tool call|failed to parse tool call",
    "template_refused": r"jinja exception",
    "no_thinking": r"does not support thinking",
    "moderation": r"content exists risk|data_?inspection_?failed|content_filter|content_policy_violation",
    "context_full": (
        r"maximum context length|context_length_exceeded|exceeds? the (available )?context"
        r"|exceed_context_size|range of input length|prompt is too long|input tokens exceed"
    ),
    "no_tool_support": (
        r"not support (tools|function)|--jinja|--enable-auto-tool-choice|support tool use"
        r"|tool call is not supported"
    ),
    "model_not_found": (
        r"model_not_found|\bmodel( \S+)? (not found|(does )?not exist)|supported (api )?model names"
        r"|invalid model name"
    ),
    "wrong_key": r"invalid_api_key",
    "rate_limit": r"rate_limit_exceeded|limit_requests",
}

STATUSES = {
    401: "wrong_key",
    402: "no_balance",
    403: "wrong_key",
    404: "not_an_api",
    405: "not_an_api",
    407: "unreachable",
    408: "stall",
    413: "context_full",
    429: "rate_limit",
}


def classify(error: BaseException) -> tuple[str, str] | None:
    """The fault's code and the service's own words, or None if no model service is to blame."""
    if "playground.models.chat" not in sys.modules:  # then none was called, and the import takes a second
        return None

    from playground.models.chat import ServiceError

    if not isinstance(error, ServiceError):
        return None
    return error.symptom or _diagnose(error.status, error.body), _clip(str(error))


def _diagnose(status: int, body: str) -> str:
    is_page = body.lstrip().startswith("<")
    if 300 <= status < 400 or (is_page and status < 500 and status not in (413, 429)):
        return "not_an_api"
    # DashScope words its tokens-per-minute limit as OpenAI words an empty account, but for the link.
    if status == 429 and re.search("#token-limit|allocated quota exceeded", body, re.IGNORECASE):
        return "rate_limit"
    for code, wording in WORDINGS.items():
        if re.search(wording, body, re.IGNORECASE):
            return code
    return STATUSES.get(status, "bad_request" if 400 <= status < 500 else "server_error")


def _clip(words: str) -> str:
    """Cut between words: half a key would slip past redaction."""
    words = " ".join(words.split())
    if len(words) <= LONGEST_QUOTE:
        return words
    kept = words[:LONGEST_QUOTE]
    return (re.sub(r"[\w-]+$", "", kept, flags=re.ASCII).rstrip() or kept) + "…"
