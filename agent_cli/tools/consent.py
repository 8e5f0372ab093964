"""Which calls need the user's consent, and what the user has agreed to so far."""

from collections.abc import Collection
from dataclasses import replace

from agent_cli.core.messages import ToolCall, ToolResult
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

    def obtain(self, tool: Tool, call: ToolCall, *, remote: bool) -> ToolCall | ToolResult:
        """The call as it may run, or the result that takes its place."""
        if self._allow_all or tool.name in self._allow:
            return call
        leaves = remote and tool.reads_local_data and not self._may_send_local_data
        must_ask, bad_edit = leaves, ""
        while True:
            try:
                review = tool.review(call.arguments)
            except Exception as error:
                return ToolResult(call, "failed", describe_error(error))
            if not must_ask and not self._needs_asking(tool, review):
                return call
            concerns = (bad_edit, review.concern, _LEAVES_MACHINE if leaves else "")
            decision = self._ask(call, replace(review, concern=" ".join(filter(None, concerns))))
            if decision.arguments is None:
                break
            must_ask = True
            call, bad_edit = _edited(tool, call, decision)
        if not decision.approved:
            return ToolResult(call, "refused", f"Not run: {_refusal(decision)}")
        self._may_send_local_data |= leaves
        if decision.always:
            self._always |= {(tool.name, ""), (tool.name, review.concern)}
        return call

    def _needs_asking(self, tool: Tool, review: Review) -> bool:
        guarded = tool.approval == "ask" or bool(review.concern)
        return guarded and (tool.name, review.concern) not in self._always

    def _ask(self, call: ToolCall, review: Review) -> Decision:
        if self._approver is None:
            reason = f"{review.concern} There was no way to ask; --allow {call.name} approves it."
            return Decision(approved=False, reason=reason.strip())
        return self._approver(ApprovalRequest(call, review))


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
