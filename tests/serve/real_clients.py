"""Other people's clients, each holding a chat through a base URL as its own manual shows.

Each yields its answer to each question. It imports nothing of ours, so benchmarks can use it too.
"""

import asyncio
import json
import os
from functools import partial
from unittest.mock import patch


def with_openai(root, model, tools, questions):
    import openai
    from langchain_core.utils.function_calling import convert_to_openai_tool

    messages, offer = [], {"tools": list(map(convert_to_openai_tool, tools))} if tools else {}
    with openai.OpenAI(base_url=f"{root}/v1", api_key="none") as client:
        for question in questions:
            messages.append({"role": "user", "content": question})
            while True:
                reply = client.chat.completions.create(model=model, messages=messages, **offer)
                messages.append(message := reply.choices[0].message)
                if not message.tool_calls:
                    break
                for call in message.tool_calls:
                    result = tools[0](**json.loads(call.function.arguments))
                    messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
            yield message.content


def with_ollama(root, model, tools, questions):
    import ollama

    messages = []
    with ollama.Client(root) as client:
        assert model in [each.model for each in client.list().models]
        assert "tools" in client.show(model).capabilities
        for question in questions:
            messages.append({"role": "user", "content": question})
            while True:
                messages.append(message := client.chat(model, messages, tools=tools).message)
                if not message.tool_calls:
                    break
                for call in message.tool_calls:
                    name, result = call.function.name, tools[0](**call.function.arguments)
                    messages.append({"role": "tool", "tool_name": name, "content": result})
            yield message.content


def with_llm(root, model, tools, questions):
    import llm

    with patch.dict(os.environ, OLLAMA_HOST=root):
        chat = llm.get_model(f"ollama/{model}").conversation(tools=tools)
        for question in questions:
            yield chat.chain(question).text()


def with_langchain(root, model, tools, questions, *, api):
    from langchain_core.messages import HumanMessage
    from langchain_core.tools import tool
    from langchain_ollama import ChatOllama
    from langchain_openai import ChatOpenAI

    if api == "ollama":
        chat = ChatOllama(model=model, base_url=root, validate_model_on_init=True)
    else:
        responses = api == "responses"
        chat = ChatOpenAI(
            model=model, base_url=f"{root}/v1", api_key="none", use_responses_api=responses
        )
    own, messages = list(map(tool, tools)), []
    chat = chat.bind_tools(own) if own else chat
    for question in questions:
        messages.append(HumanMessage(question))
        while True:
            first, *rest = chat.stream(messages)
            messages.append(message := sum(rest, first))
            if not message.tool_calls:
                break
            messages += map(own[0].invoke, message.tool_calls)
        yield message.text


def with_agents_sdk(root, model, tools, questions, *, stream):
    import agents
    import openai

    async def converse():
        items, answers = [], []
        async with openai.AsyncOpenAI(base_url=f"{root}/v1", api_key="none") as client:
            provider = agents.OpenAIProvider(openai_client=client)
            config = agents.RunConfig(model_provider=provider, tracing_disabled=True)
            clerk = agents.Agent("clerk", model=model, tools=list(map(agents.function_tool, tools)))
            for question in questions:
                items.append({"role": "user", "content": question})
                if stream:
                    result = agents.Runner.run_streamed(clerk, items, run_config=config)
                    async for _ in result.stream_events():
                        pass
                else:
                    result = await agents.Runner.run(clerk, items, run_config=config)
                items = result.to_input_list()
                answers.append(result.final_output)
        return answers

    agents.set_tracing_disabled(True)
    yield from asyncio.run(converse())


CLIENTS = {
    "openai": with_openai,
    "ollama": with_ollama,
    "llm": with_llm,
    "langchain-openai": partial(with_langchain, api="chat"),
    "langchain-responses": partial(with_langchain, api="responses"),
    "langchain-ollama": partial(with_langchain, api="ollama"),
    "agents-sdk": partial(with_agents_sdk, stream=False),
    "agents-sdk-streamed": partial(with_agents_sdk, stream=True),
}
