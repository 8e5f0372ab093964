"""A scripted small model's labels."""

import json


def label_for(body, *, kind="command", intent="lookup", reads=()):
    """The reply to a request for a label, or None for any other request."""
    choices, text = body.get("format", {}).get("enum", ()), body["messages"][-1]["content"]
    labels = {
        "command": kind,
        "lookup": intent,
        "get": "get" if text.partition(":")[0].replace(" ", "_") in reads else "change",
        "value": "other",
        "fact": "not found" if text == "not found" else "fact",
        "The user says": "The user says" if intent == "remark" else "The user asks",
    }
    return next((json.dumps(label) for key, label in labels.items() if key in choices), None)
