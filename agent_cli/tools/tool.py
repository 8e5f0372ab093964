"""A tool, wherever it came from."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from agent_cli.backends.base import ToolSpec
from agent_cli.core.errors import ConfigError
from agent_cli.core.toolkit import Approval, Review, traits_of
from agent_cli.tools import argument_faults
from agent_cli.tools.affinity import owning_thread
from agent_cli.tools.failures import texts_in
from agent_cli.tools.lane import Lane
from agent_cli.tools.plain_arguments import arguments_of
from agent_cli.tools.schema import Schema, flatten
from agent_cli.tools.signature import Signature

DEFAULT_TIMEOUT = 30.0
VALID_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    run: Callable[[dict[str, Any]], Any] = field(repr=False)
    """Takes valid arguments, as the model gave them. It may return an awaitable."""
    check: argument_faults.Check = field(repr=False)
    review: Callable[[dict[str, Any]], Review] = field(default=lambda _: Review(), repr=False)
    approval: Approval = "auto"
    timeout: float = DEFAULT_TIMEOUT
    concurrent: bool = False
    read_only: bool = False
    reads_local_data: bool = False
    sends_out: bool = False
    outside_text: bool = False
    briefing: Callable[[], str] | None = field(default=None, repr=False)
    source: str = ""
    """`module:function`, or `mcp:SERVER`."""
    is_vouched_for: bool = False
    """It is `read_only` by the person's word at an approval, and not by its author's."""
    lane: Lane | None = field(default=None, repr=False)
    """Where its calls take turns, unless it is concurrent. A toolbox supplies a missing one."""
    thread: int | None = field(default=None, repr=False)
    """The only thread in which it works, where that is known."""
    bound_texts: Mapping[str, str] = field(default_factory=dict, repr=False)
    """What is kept out of its errors, each with the name that stands for it."""
    settings: Mapping[str, Any] = field(default_factory=dict, repr=False)
    unset: frozenset[str] = frozenset()
    """The settings that nothing gave a value."""

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def is_builtin(self) -> bool:
        return self.source.startswith("agent_cli.builtin")

    @property
    def author(self) -> str:
        """The same for tools that were declared together: ours, a server's, or the user's own."""
        if self.source.startswith("agent_cli."):
            return "agent"
        return self.source if self.source.partition(":")[0] in ("mcp", "client") else "user"

    @classmethod
    def from_function(
        cls,
        function: Callable[..., Any],
        *,
        name: str | None = None,
        description: str | None = None,
        parameters: Schema | None = None,
        approval: Approval | None = None,
        timeout: float | None = None,
        concurrent: bool | None = None,
        read_only: bool | None = None,
        sends_out: bool | None = None,
        outside_text: bool | None = None,
        settings: Mapping[str, Any] | None = None,
        folder: Path = Path(),
    ) -> "Tool":
        """The options are the manifest's keys. Relative paths in `settings` start at `folder`."""
        signature = Signature(function)
        target = signature.target
        own_name = getattr(target, "__name__", type(target).__name__)
        traits = traits_of(function)
        name = name or traits.name or own_name
        description = traits.description if description is None else description
        parameters = traits.parameters if parameters is None else parameters
        if not VALID_NAME.fullmatch(name):
            raise ConfigError(f"`{name}` cannot name a tool. Use up to 64 of A-Z a-z 0-9 _ -.")
        if approval not in (None, "auto", "ask"):
            raise ConfigError(f'approval is "{approval}". Use "auto" or "ask".')
        given = signature.bind_settings({**traits.values, **(settings or {})}, folder)
        bound = signature.bound_keywords | given
        hidden = {*bound, *traits.settings}
        schema, check, convert = _interface(signature, parameters, hidden)
        _require_values(signature, given={*bound, *schema["properties"]}, schema=schema)

        def values(arguments: dict[str, Any]) -> dict[str, Any]:
            return {k: v for k, v in convert(arguments).items() if k not in hidden} | bound

        return cls(
            ToolSpec(name, signature.description if description is None else description, schema),
            run=lambda arguments: signature.call(values(arguments)),
            check=check,
            review=lambda asked: traits.review(**values(asked)) if traits.review else Review(),
            briefing=partial(traits.briefing, **bound) if traits.briefing else None,
            approval=approval or traits.approval,
            timeout=timeout or traits.timeout or DEFAULT_TIMEOUT,
            concurrent=traits.concurrent if concurrent is None else concurrent,
            read_only=traits.read_only if read_only is None else read_only,
            reads_local_data=traits.reads_local_data,
            sends_out=traits.sends_out if sends_out is None else sends_out,
            outside_text=traits.outside_text if outside_text is None else outside_text,
            source=f"{getattr(target, '__module__', '')}:{own_name}",
            thread=owning_thread(function, given.values()),
            bound_texts=texts_in(
                {"hidden": [*signature.bound_positions, *signature.defaults.withheld], **bound}
            ),
            settings=bound,
            unset=frozenset(traits.settings) - bound.keys(),
        )

    def briefed(self) -> ToolSpec:
        """With what the tool tells of its data, unless the user wants to be asked before a read."""
        briefing = self.briefing() if self.briefing and self.approval == "auto" else ""
        return replace(self.spec, description=f"{self.spec.description} {briefing}".strip())

    def fault_in(self, arguments: dict[str, Any]) -> str | None:
        """Short feedback for the model on missing, invalid or invented arguments. Runs nothing."""
        found = argument_faults.too_deep(arguments) or [
            *argument_faults.invented(self.spec.parameters, arguments),
            *self.check(arguments),
        ]
        return argument_faults.feedback(self.name, self.spec.parameters, found) if found else None


def _interface(
    signature: Signature, parameters: Schema | None, hidden: Collection[str]
) -> tuple[Schema, argument_faults.Check, Callable[[dict[str, Any]], dict[str, Any]]]:
    """The schema that the model sees, its validator, and what turns arguments into values."""
    if parameters is None:
        if signature.takes_any_name and not signature.parameters:
            raise ConfigError("its signature names no parameter. Give a schema in `parameters`.")
        arguments = arguments_of(signature, hidden)
        return flatten(arguments.schema), arguments.check, arguments.convert
    try:
        check = argument_faults.schema_check(parameters)
    except ValueError as error:
        raise ConfigError(f"`parameters` is no JSON Schema: {error}. Correct it.") from error
    if parameters.get("type", "object") != "object":
        raise ConfigError('`parameters` must describe an object. Set type = "object".')
    schema = flatten(parameters)
    for name in schema["properties"]:
        if name in hidden:
            raise ConfigError(f"`{name}` is a setting. Remove it from `parameters`.")
        if name not in signature.parameters and not signature.takes_any_name:
            raise ConfigError(f"the function takes no `{name}`. Remove it from `parameters`.")
    return schema, check, dict


def _require_values(signature: Signature, given: Collection[str], schema: Schema) -> None:
    for name, parameter in signature.parameters.items():
        needed = parameter.default is parameter.empty and not schema.get("additionalProperties")
        if needed and name not in given:
            raise ConfigError(f"nothing supplies `{name}`. Add it to `settings` or `parameters`.")
