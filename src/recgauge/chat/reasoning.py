"""Models that think before they answer: how much room they get, and where the thinking ends."""

import re
from functools import cache

REASONING_TOKENS = 16384
CUT_WHILE_REASONING = "reasoning used up the default token limit"

_REASONING_NAMES = re.compile(
    r"(?<![a-z0-9])(o[1-9]|r1)(?![a-z0-9])|gpt-([5-9]|oss)|qwq|qwen-?[3-9]|think|reason|magistral"
    r"|gemini-(2\.5|[3-9])|grok-[3-9]|glm-?(4\.[5-9]|[5-9])|deepseek-v[4-9]|claude-\w+-[5-9]\b",
    re.IGNORECASE,
)
_TAGS = "think|thinking|thought|reasoning|seed:think"
_OPENS = re.compile(
    rf"<(?:{_TAGS})>|\[THINK\]|<\|begin_of_thought\|>|◁think▷"
    r"|<\|channel\|>analysis(?:<\|message\|>)?",
    re.IGNORECASE,
)
_CLOSES = re.compile(
    rf"</(?:{_TAGS})>|\[/THINK\]|<\|end_of_thought\|>|◁/think▷"
    r"|(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>"
    r"|<\|end\|><\|start\|>assistant(?=<\|channel\|>commentary| to=)",
    re.IGNORECASE,
)
# Their makers' guides say that greedy decoding makes them repeat themselves without end.
_MAKERS_SAMPLING: dict[str, dict[str, float]] = {
    r"qwen-?[3-9]|qwq": {"temperature": 0.6, "top_p": 0.95},
    r"deepseek-(r1|reasoner)": {"temperature": 0.6, "top_p": 0.95},
    r"magistral": {"temperature": 0.7, "top_p": 0.95},
    r"phi-?4(-mini)?-reasoning": {"temperature": 0.8, "top_p": 0.95},
    r"gemini-[3-9]": {"temperature": 1.0},
}


@cache
def default_sampling(model_name: str) -> dict[str, float]:
    """Greedy decoding, except for a model whose makers warn against it: then what they advise."""
    for name, sampling in _MAKERS_SAMPLING.items():
        if re.search(name, model_name, re.IGNORECASE):
            return sampling
    return {"temperature": 0.0}


def known_to_reason(model_name: str) -> bool:
    """A guess that saves a call: a model that it misses is asked again with more room."""
    return _REASONING_NAMES.search(model_name) is not None


def split_reasoning(text: str) -> tuple[str, str]:
    """The thinking and the answer. Some chat templates write the opening tag themselves."""
    opened = _OPENS.match(text.lstrip())
    thinking, *answer = _CLOSES.split(text.lstrip()[opened.end() if opened else 0 :], maxsplit=1)
    if not opened and (not answer or _OPENS.search(thinking)):
        return "", text
    return thinking.strip(), "".join(answer).strip()
