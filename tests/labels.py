"""A scripted small model's labels."""

import json


def label_for(body, *, kind="command", intent="lookup", reads=()):
    """The reply to a request for a label, or None for any other request."""
    *examples, text = (message.get("content") or "" for message in body["messages"])
    if body.get("logprobs"):
        tool = text.partition(":")[0].replace(" ", "_")
        is_read = tool in (*reads, "get_invoice", "find_member", "list_rooms", "tide")
        labels = {"command": kind, "get": "get" if is_read else "change", "value": "other"}
        return next((label for key, label in labels.items() if key in examples), "Hm")
    labels = {
        "lookup": intent,
        "fact": "not found" if text == "not found" else "fact",
        "The user says": "The user says" if intent == "remark" else "The user asks",
    }
    choices = body.get("format", {}).get("enum", ())
    return next((json.dumps(label) for key, label in labels.items() if key in choices), None)
