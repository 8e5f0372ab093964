"""The `openai` package and the OpenAI Agents SDK run their own tool loops through a base URL.

    agent serve --no-tools -m MODEL
    python benchmarks/serve/frameworks.py MODEL [--url http://127.0.0.1:8765/v1]

It needs `openai-agents`, and imports nothing of ours. Exits 1 if a loop fails.
"""

import argparse
import asyncio
import json
import sys

import agents
import openai

QUESTION = "How many lamps are in stock?"
calls = []


def get_stock(product: str) -> str:
    """Count the units of a product in stock."""
    calls.append(product)
    return "26 units" if "lamp" in product.lower() else "There is no such product."


async def with_openai(client: openai.AsyncOpenAI, model: str) -> str:
    schema = {"properties": {"product": {"type": "string"}}, "required": ["product"]}
    function = {"name": "get_stock", "description": get_stock.__doc__, "parameters": schema}
    tools = [{"type": "function", "function": function}]
    messages = [{"role": "user", "content": QUESTION}]
    for _ in range(5):
        reply = await client.chat.completions.create(
            model=model, messages=messages, tools=tools, temperature=0
        )
        messages.append(message := reply.choices[0].message)
        if not message.tool_calls:
            break
        for call in message.tool_calls:
            result = get_stock(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return message.content or ""


def clerk(client: openai.AsyncOpenAI, model: str) -> agents.Agent:
    return agents.Agent(
        "clerk",
        tools=[agents.function_tool(get_stock)],
        model=agents.OpenAIChatCompletionsModel(model, client),
        model_settings=agents.ModelSettings(temperature=0),
    )


async def with_agents_sdk(client: openai.AsyncOpenAI, model: str) -> str:
    return (await agents.Runner.run(clerk(client, model), QUESTION)).final_output


async def with_agents_sdk_streamed(client: openai.AsyncOpenAI, model: str) -> str:
    result = agents.Runner.run_streamed(clerk(client, model), QUESTION)
    async for _ in result.stream_events():
        pass
    return result.final_output


async def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model")
    parser.add_argument("--url", default="http://127.0.0.1:8765/v1")
    args = parser.parse_args()
    agents.set_tracing_disabled(True)
    passed = []
    async with openai.AsyncOpenAI(base_url=args.url, api_key="none") as client:
        for loop in (with_openai, with_agents_sdk, with_agents_sdk_streamed):
            calls.clear()
            try:
                answer = await loop(client, args.model)
            except openai.APIError as error:
                answer = str(error)
            passed.append(len(calls) == 1 and "26" in answer)
            print("ok  " if passed[-1] else "FAIL", loop.__name__, calls, repr(answer))
    return all(passed)


if __name__ == "__main__":
    sys.exit(not asyncio.run(main()))
