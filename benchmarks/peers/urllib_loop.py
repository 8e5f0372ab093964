"""The least that a tool loop can do: urllib_loop.py HOST MODEL QUESTION"""

import json
import sys
from urllib.request import Request, urlopen

from order_tool import get_order_status

SPEC = {
    "name": get_order_status.__name__,
    "description": get_order_status.__doc__,
    "parameters": {
        "type": "object",
        "properties": {"order_id": {"type": "string"}},
        "required": ["order_id"],
    },
}


def main(host: str, model: str, question: str) -> str:
    messages = [{"role": "user", "content": question}]
    tools = [{"type": "function", "function": SPEC}]
    while True:
        body = json.dumps({"model": model, "messages": messages, "tools": tools}).encode()
        with urlopen(Request(f"{host}/api/chat", body)) as response:
            parts = [json.loads(line)["message"] for line in response]
        text = "".join(part["content"] for part in parts)
        calls = [call for part in parts for call in part.get("tool_calls", [])]
        if not calls:
            return text
        messages.append({"role": "assistant", "content": text, "tool_calls": calls})
        for call in calls:
            result = get_order_status(**call["function"]["arguments"])
            messages.append({"role": "tool", "content": result})


if __name__ == "__main__":
    if sys.argv[1:] == ["--spec"]:
        print(json.dumps([SPEC]))
    else:
        print(main(*sys.argv[1:]))
