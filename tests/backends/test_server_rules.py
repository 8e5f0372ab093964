"""Each scripted server here enforces a rule of a real one."""

import pytest

from agent_cli.core.messages import Message, ToolCall
from tests.scripted import MODEL, Raw

CALL = ToolCall("add", {"a": 1})
ROUND = [
    Message("user", "1+1?"),
    Message("assistant", "Let me see.", tool_calls=(CALL,)),
    Message("tool", "2", tool_call_id=CALL.id, tool_name="add"),
]
EITHER = "{{ if .Content }}{{ .Content }}\n{{- else if .ToolCalls }}<tool_call>{{ end }}"
BOTH = "{{ .Content }}{{ if .ToolCalls }}<tool_call>{{ end }}"


@pytest.mark.parametrize(("template", "text"), [(EITHER, ""), (BOTH, "Let me see.")])
def test_text_beside_a_call_is_left_out_where_it_would_hide_the_call(dial, api, template, text):
    listing = Raw({"data": [{"id": MODEL, "owned_by": "library"}]})
    line = dial(api, "2", script={"template": template, "routes": {"/v1/models": listing}})
    line.ask(*ROUND)
    sent = line.server.chats[0]["messages"][1]
    assert (sent["content"] or "", len(sent["tool_calls"])) == (text, 1)
    info = line.backend.describe(MODEL)
    assert (info.template, info.parameter_count) == (template, 1_700_000_000)
