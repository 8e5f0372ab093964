"""Telling an app's own requests (titles, tags, follow-ups) from a person's questions."""

from agent_cli.serve.request import Completion

TASK_HEADER = "X-Task"
"""Open WebUI fills it in, where its connection gives this header the value `{{TASK}}`."""


def is_background(completion: Completion, question: str | None, task: str | None) -> bool:
    """`task` is the header, which is empty in a real turn and None where it is not set up."""
    if question is None:  # There is only a system message, so no person is asking.
        return not completion.tools
    if task is not None and task != "{{TASK}}":
        return bool(task)
    if completion.stream or completion.tools or not question.startswith("### Task:"):
        return False
    # A question about an uploaded file opens in the same way, and quotes the file as context.
    return "<context>" not in question.partition("<chat_history>")[0]
