"""Which calls need the user's consent, and what the user has agreed to so far."""

import hashlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from agent_cli.core.messages import ToolCall, ToolResult
from agent_cli.core.paths import data_dir
from agent_cli.core.toolkit import Review
from agent_cli.tools.approval import ApprovalRequest, Approver, Decision
from agent_cli.tools.failures import describe_error
from agent_cli.tools.tool import Tool

_EDITED = "edited by the user"
_LEAVES_MACHINE = "What it reads will be sent to a server on another machine."


class Consent:
    def __init__(self, approver: Approver | None, allow: Collection[str], allow_all: bool) -> None:
        self._approver = approver
        self._allow = frozenset(allow)
        self._allow_all = allow_all
        self.forget()

    def forget(self) -> None:
        # With the concern, so that "always" for ordinary files does not cover a secret one.
        self._always: set[tuple[str, str]] = set()
        self._may_send_local_data = False

    def allows(self, name: str) -> bool:
        return self._allow_all or name in self._allow

    def obtain(self, tool: Tool, call: ToolCall, *, remote: bool) -> ToolCall | ToolResult:
        """The call as it may run, or the result that takes its place."""
        if self.allows(tool.name):
            return call
        leaves = remote and tool.reads_local_data and not self._may_send_local_data
        must_ask, bad_edit = leaves, ""
        while True:
            try:
                review = tool.review(call.arguments)
            except Exception as error:
                return ToolResult(call, "failed", describe_error(error))
            concern = "" if is_known_read(tool) and not tool.sends_out else call.concern
            review = replace(review, concern=f"{review.concern} {concern}".strip())
            if not must_ask and not self._needs_asking(tool, review):
                return call
            concerns = (bad_edit, review.concern, _LEAVES_MACHINE if leaves else "")
            shown = replace(review, concern=" ".join(filter(None, concerns)))
            may_read = bool(concern) and not (tool.read_only or tool.is_builtin)
            decision = self._ask(ApprovalRequest(call, shown, may_only_read=may_read))
            if decision.arguments is None:
                break
            must_ask = True
            call, bad_edit = _edited(tool, call, decision)
        if not decision.approved:
            said_why = bool(decision.reason and self._approver)
            return ToolResult(
                call, "refused", f"Not run: {_refusal(decision)}", has_reason=said_why
            )
        self._may_send_local_data |= leaves
        if decision.only_reads:
            _remember_read(tool)
        if decision.always:
            self._always |= {(tool.name, ""), (tool.name, review.concern)}
        return call

    def _needs_asking(self, tool: Tool, review: Review) -> bool:
        guarded = tool.approval == "ask" or bool(review.concern)
        return guarded and (tool.name, review.concern) not in self._always

    def _ask(self, request: ApprovalRequest) -> Decision:
        if self._approver is None:
            fix = f"There was no way to ask; --allow {request.call.name} approves it."
            fix += " If it changes nothing, mark it read_only." * request.may_only_read
            return Decision(approved=False, reason=f"{request.review.concern} {fix}".strip())
        return self._approver(request)


def is_known_read(tool: Tool) -> bool:
    """Whether the person has said, at an approval, that this very tool only reads."""
    return not tool.read_only and _read_mark(tool).exists()


def _remember_read(tool: Tool) -> None:
    with suppress(OSError):  # Then they are asked again.
        _read_mark(tool).parent.mkdir(parents=True, exist_ok=True)
        _read_mark(tool).touch()


def _read_mark(tool: Tool) -> Path:
    """An empty file. A change of the tool's module, wording or schema asks again."""
    digest = hashlib.sha256(ascii((tool.source, tool.spec)).encode()).hexdigest()[:16]
    return data_dir() / "only-reads-v1" / f"{tool.name}.{digest}"


def _edited(tool: Tool, call: ToolCall, decision: Decision) -> tuple[ToolCall, str]:
    arguments = decision.arguments or {}
    if fault := tool.fault_in(arguments):
        return call, f"The edit was not used. {fault}"
    if arguments == call.arguments:
        return call, ""
    repairs = tuple(dict.fromkeys((*call.repairs, _EDITED)))
    return replace(call, arguments=arguments, repairs=repairs), ""


def _refusal(decision: Decision) -> str:
    return f"the user did not approve this call. {decision.reason}".strip()
