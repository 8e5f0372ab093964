"""What a client asks for, in the shape of a chat completion, to which every protocol is brought.

A field that we do not know is ignored, unless the reply would be wrong without it.
"""

import json
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

from agent_cli.core.message_json import FieldError, Json, validated
from agent_cli.core.settings import Sampling, Think
from agent_cli.serve.error_replies import HttpError

MAX_TOOLS = 512
# Each with the values that ask for nothing, which many clients send.
_REFUSED: dict[str, tuple[object, ...]] = {
    "n": (1,),
    "best_of": (1,),
    "echo": (False,),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "logit_bias": ({},),
    "modalities": (["text"],),
    "audio": (),
    "web_search_options": (),
    # The ways in which llama-server and vLLM hold a reply to a form.
    "grammar": ("",),
    "json_schema": (),
    "guided_json": (),
    "guided_regex": (),
    "guided_choice": (),
    "guided_grammar": (),
    "structured_outputs": (),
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


def _unless_negative(number: object) -> object:
    """Local servers take a negative number for no limit."""
    return None if isinstance(number, int) and number < 0 else number


Tokens = Annotated[Annotated[int, Field(ge=1, lt=2**31)] | None, BeforeValidator(_unless_negative)]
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


class _TemplateOptions(BaseModel):
    enable_thinking: bool | None = None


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
    temperature: Annotated[float, Field(ge=0)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    seed: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None
    max_tokens: Tokens = None
    max_completion_tokens: Tokens = None
    top_k: Annotated[Annotated[int, Field(lt=2**31)] | None, BeforeValidator(_unless_negative)] = (
        None
    )
    min_p: Annotated[float, Field(ge=0, le=1)] | None = None
    repeat_penalty: Annotated[float, Field(ge=0)] | None = None
    repetition_penalty: Annotated[float, Field(ge=0)] | None = None
    presence_penalty: Penalty | None = None
    frequency_penalty: Penalty | None = None
    stop: Annotated[list[str], BeforeValidator(_as_list), Field(max_length=16)] = []
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = (
        None
    )
    think: Think | None = None
    enable_thinking: bool | None = None
    chat_template_kwargs: _TemplateOptions = _TemplateOptions()
    user: Any = None

    @property
    def thinking(self) -> Think | None:
        """Each server has its own word for it."""
        said = [self.think, self.enable_thinking, self.chat_template_kwargs.enable_thinking]
        return next(
            (each for each in said if each is not None), _THINKING.get(self.reasoning_effort)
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
            "top_k": self.top_k,
            "min_p": self.min_p,
            "repeat_penalty": self.repeat_penalty or self.repetition_penalty,
            "think": self.thinking,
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


def read_object(body: bytes) -> Json:
    """Without its nulls, which stand for a field that is left out."""
    try:
        data = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise HttpError(400, f"The body is not valid JSON: {error}.") from None
    if not isinstance(data, dict):
        raise HttpError(400, "The body must be a JSON object.")
    return present(data)


def present(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def read_completion(fields: Json) -> Completion:
    for name, harmless in _REFUSED.items():
        if fields.get(name) not in (None, *harmless):
            other = f", or send {json.dumps(harmless[0])}" if harmless else ""
            raise unsupported(name, f"Leave it out{other}.")
    return validated(_COMPLETION, present(fields))


def unsupported(name: str, fix: str) -> HttpError:
    return HttpError(
        400, f"This server cannot honour `{name}`. {fix}", "unsupported_parameter", name
    )
