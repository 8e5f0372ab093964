"""The body of `POST /v1/chat/completions`, checked. What we cannot honour is refused by name."""

import json
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

from agent_cli.core.message_json import FieldError, Json, validated
from agent_cli.core.settings import Sampling, Think
from agent_cli.serve.error_replies import HttpError

MAX_TOOLS = 512
# They say who is asking or how to cache, and change no answer.
_IGNORED = {
    "user",
    "metadata",
    "safety_identifier",
    "prompt_cache_key",
    "prompt_cache_options",
    "prompt_cache_retention",
}
# Many clients send these at their defaults, which ask for nothing.
_DEFAULTS_ONLY: dict[str, tuple[object, ...]] = {
    "n": (1,),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "logit_bias": ({},),
    "store": (False,),
    "modalities": (["text"],),
    "service_tier": ("auto", "default"),
    "verbosity": ("medium",),
}
_THINKING: dict[str | None, Think] = {
    "none": False,
    "minimal": False,
    "low": "low",
    "medium": "medium",
    "high": "high",
    "xhigh": "max",
    "max": "max",
}

Tokens = Annotated[int, Field(ge=1, lt=2**31)]
Penalty = Annotated[float, Field(ge=-2, le=2)]


class Function(BaseModel):
    name: Annotated[str, Field(pattern=r"^[\w.:-]{1,128}$")]
    description: str | None = None
    parameters: Json | None = None


class _Tool(BaseModel):
    type: Literal["function"] = "function"
    function: Function


class _Choice(BaseModel):
    type: Literal["auto", "none", "required", "function"]
    function: Function | None = None


class _NamedSchema(BaseModel):
    body: Json = Field(alias="schema")


class _Format(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _NamedSchema | None = None


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


def _as_choice(choice: object) -> object:
    return {"type": choice} if isinstance(choice, str) else choice


def _as_list(stop: object) -> object:
    return [stop] if isinstance(stop, str) else stop


class Completion(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    messages: Annotated[list[Any], Field(min_length=1)]
    model: str = ""
    stream: bool = False
    stream_options: _StreamOptions = _StreamOptions()
    tools: Annotated[list[_Tool], Field(max_length=MAX_TOOLS)] = []
    tool_choice: Annotated[_Choice, BeforeValidator(_as_choice)] | None = None
    parallel_tool_calls: bool = True
    response_format: _Format | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    seed: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None
    max_tokens: Tokens | None = None
    max_completion_tokens: Tokens | None = None
    presence_penalty: Penalty | None = None
    frequency_penalty: Penalty | None = None
    stop: Annotated[list[str], BeforeValidator(_as_list), Field(max_length=16)] = []
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = (
        None
    )

    def sampling(self, defaults: Sampling) -> Sampling:
        given: Json = {
            "temperature": self.temperature,
            "top_p": self.top_p,
            "seed": self.seed,
            "max_tokens": self.max_completion_tokens or self.max_tokens,
            "presence_penalty": self.presence_penalty,
            "frequency_penalty": self.frequency_penalty,
            "stop": tuple(filter(None, self.stop)) or None,
            "think": _THINKING.get(self.reasoning_effort),
        }
        return replace(defaults, **{k: v for k, v in given.items() if v is not None})

    def choice(self, default: str) -> str:
        """As `Settings.tool_choice` has it."""
        if self.tool_choice is None:
            return default
        if self.tool_choice.type != "function":
            return self.tool_choice.type
        if self.tool_choice.function is None:
            raise FieldError("tool_choice.function", "Field required.")
        return self.tool_choice.function.name

    def answer_schema(self, default: Json | None) -> Json | None:
        wanted = self.response_format
        if wanted is None:
            return default
        if wanted.type != "json_schema":
            return {"type": "object"} if wanted.type == "json_object" else None
        if wanted.json_schema is None:
            raise FieldError("response_format.json_schema", "Field required.")
        return wanted.json_schema.body


_COMPLETION = TypeAdapter(Completion)


def read_completion(body: bytes) -> Completion:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise HttpError(400, f"The body is not valid JSON: {error}.") from None
    if not isinstance(data, dict):
        raise HttpError(400, "The body must be a JSON object, with `model` and `messages`.")
    given = {name: value for name, value in data.items() if value is not None}
    for name, value in given.items():
        if name in Completion.model_fields or name in _IGNORED:
            continue
        if value not in (defaults := _DEFAULTS_ONLY.get(name, ())):
            other = f", or send {json.dumps(defaults[0])}" if defaults else ""
            message = f"This server cannot honour `{name[:80]}`. Leave it out{other}."
            raise HttpError(400, message, "unsupported_parameter", name[:80])
    return validated(_COMPLETION, given)
