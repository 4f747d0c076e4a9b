"""Signs that a body from a user's own agent reports a failure, whatever its HTTP status."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

WRAPPERS = ("answer", "response", "reply", "content", "message", "output", "recommendations")
"""The names under which an answer may be nested."""
ANSWER_FIELDS = ("text", "items", "choice", "rating", "tool_calls")

_NESTED = (*WRAPPERS, "meta", "metadata", "result", "data", "body")
_REMARKS = ("message", "msg", "detail", "details", "reason", "warning")
_ERROR_NAME = re.compile(
    r"(is|has)?(err(or)?s?|exception|fault|fail(ed|ure)|traceback|timedout|retryafter)"
    r"(code|no|msg|message|type|reason|description|details?|ms|seconds)?"
)
_SUCCESS_NAME = re.compile(r"(is)?(ok|success(ful)?|succeeded)")
_STATUS_NAME = re.compile(r"(http|response|result)?(status|code|statuscode)")
_FINE = re.compile(r"ok|success(ful)?|succeeded|done|completed?|finished|true|2\d\d( ok)?")
_NOTHING = ("", "0", "false", "none", "null", "[]", "{}")
_FAILED = re.compile(r"error|fail(ed|ure)?|timeout|unavailable")
_BAD_STATUS = re.compile(rf"{_FAILED.pattern}|overload|busy|throttl|^[45]\d\d|^-\d|^false$")
# Only what no recommender says to a customer.
_OUTAGE = re.compile(
    r"rate.?limit|too many requests|(service|server|backend|model|upstream) (is )?"
    r"(temporarily |currently )?(unavailable|busy|overloaded|down|loading|warming)"
    r"|internal (server )?error|bad gateway|gateway time|timed out|quota exceeded"
    r"|retry (in|after|later)|try again (later|in \d)|^unauthori[sz]ed$|^traceback"
    r"|^\W?(?!terror)\w*(error|exception)\s*[:\]\d]|^http [45]\d\d"
    r"|\b(error|exception) (has )?occurred|connection (refused|reset|error)"
    r"|something went wrong(?! with (?!\w+ (request|query|search|serv)))"
)
_TROUBLE = re.compile(
    r"(?<!\bt)error|fail|exception(?!al)|time.?out|(?<!un)limited(?!.edition)|degraded"
    r"|unavailable|overload|loading|(?<!heart)(?<!house)warming"
)
_LONGEST_NOTICE = 200


def failure_sign(body: Any, own_schema: bool = False) -> str | None:
    """The part of `body` that shows a failure, or None.

    In a service's `own_schema`, texts and a status such as `no_match` may be the answer itself.
    """
    if isinstance(body, str):
        return repr(body) if _is_notice(body) and not own_schema else None
    if not isinstance(body, Mapping):
        return None
    answers = [body[name] for name in ANSWER_FIELDS if name in body]
    unanswered = not own_schema and bool(answers) and all(map(_is_empty, answers))
    for name, value in body.items():
        excuse = unanswered and name in _REMARKS and not _is_empty(value) and not _is_fine(value)
        excuse |= unanswered and _hints_at_trouble(str(name), value)
        kind = _kind_of_field(str(name))
        if excuse or (kind and _shows_failure(kind, value, own_schema)):
            return repr({name: value} | {k: body[k] for k in _REMARKS if k in body})[:300]
        if name in (*_NESTED, *_REMARKS, "text") and (sign := failure_sign(value, own_schema)):
            return sign
    return None


@lru_cache(1000)
def _kind_of_field(name: str) -> str | None:
    name = re.sub(r"[\W_]", "", name.lower())
    if _ERROR_NAME.fullmatch(name):
        return "error"
    if _SUCCESS_NAME.fullmatch(name):
        return "success"
    if _STATUS_NAME.fullmatch(name):
        return "code" if name.endswith("code") else "status"
    return "state" if name in ("state", "result", "type", "event") else None


def _shows_failure(kind: str, value: Any, own_schema: bool) -> bool:
    if value is None:
        return False
    text = str(value).lower()
    if kind == "error":
        return value is True or not (text in _NOTHING or _is_fine(value))
    if kind == "success":
        return text not in ("true", "1", "yes")
    if kind == "state":
        return bool(_FAILED.fullmatch(text))
    if isinstance(value, Mapping):
        return failure_sign(value, own_schema) is not None
    if own_schema:
        return bool(_BAD_STATUS.search(text)) or _is_notice(str(value))
    return not (_is_fine(value) or (kind == "code" and text == "0"))


def _hints_at_trouble(name: str, value: Any) -> bool:
    """Beside an empty answer, a hint under any name and at any depth is enough."""
    name, text = name.lower(), str(value).lower()
    if isinstance(value, Mapping):
        return any(_hints_at_trouble(f"{name} {inner}", entry) for inner, entry in value.items())
    if type(value) in (int, float):
        return bool(re.search("status|code", name) and _BAD_STATUS.search(text))
    if value is False:
        return bool(re.search("(healthy|ready|available)$", name)) and not _TROUBLE.search(name)
    return text not in _NOTHING and bool(_TROUBLE.search(f"{name} {text}") or _is_notice(text))


def _is_fine(value: Any) -> bool:
    return _FINE.fullmatch(str(value).lower()) is not None


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list) and not value)


def _is_notice(text: str) -> bool:
    return len(text) <= _LONGEST_NOTICE and _OUTAGE.search(text.strip().lower()) is not None
