"""The time that `agent serve` and LiteLLM's proxy each add before the first token.

    python benchmarks/serve/first_token.py --litellm PATH [--rounds 200]

PATH is the `litellm` command of an environment with `litellm[proxy]`. One client asks each route in
turn. The scripted model is silent for 100 ms, and then writes a word every 10 ms.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
from processes import ROOT, agent_serve, free_port, started

sys.path.insert(0, str(ROOT))

from tests.scripted import MODEL, Say, ScriptedServer

WARM_UP_ROUNDS = 10
KEY = "sk-benchmark"
# The opening chunk holds no text, so the first word comes one gap after the wait.
REPLY = Say(["Good ", "morning ", "to ", "you."], wait=0.09, gap=0.01)


def first_token(client: httpx.Client, url: str) -> float:
    body = {"model": MODEL, "stream": True, "messages": [{"role": "user", "content": "Hello"}]}
    began, times = time.perf_counter(), []
    with client.stream("POST", f"{url}/chat/completions", json=body) as response:
        for line in response.raise_for_status().iter_lines():
            choices = json.loads(line[6:])["choices"] if line.startswith("data: {") else ()
            if choices and choices[0]["delta"].get("content"):
                times.append(time.perf_counter() - began)
    return times[0] * 1000


def litellm(stack: ExitStack, command: str, folder: Path, upstream: str) -> str:
    route = {"model": f"openai/{MODEL}", "api_base": upstream, "api_key": "none"}
    config = {"model_list": [{"model_name": MODEL, "litellm_params": route}]}
    (folder / "litellm.yaml").write_text(json.dumps(config))
    port = free_port()
    line = [command, "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", port]
    env = {
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
        "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
        "LITELLM_LOCAL_BLOG_POSTS": "True",
        "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
        "LITELLM_TELEMETRY": "False",
        "LITELLM_MASTER_KEY": KEY,
    }
    ready = f"http://127.0.0.1:{port}/health/liveliness"
    stack.enter_context(started(line, ready, folder / "litellm.log", env))
    return f"http://127.0.0.1:{port}/v1"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--litellm", required=True, metavar="PATH")
    parser.add_argument("--rounds", type=int, default=200)
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        model = stack.enter_context(ScriptedServer(responder=lambda body: REPLY, record=False))
        ours = agent_serve(folder, "--host", model.openai_url, "--no-tools")
        routes = {
            "direct": model.openai_url,
            "agent serve": stack.enter_context(ours)[0],
            "LiteLLM": litellm(stack, args.litellm, folder, model.openai_url),
        }
        headers = {"authorization": f"Bearer {KEY}"}
        client = stack.enter_context(httpx.Client(headers=headers, timeout=60, trust_env=False))
        rounds = [
            {name: first_token(client, url) for name, url in routes.items()}
            for _ in range(WARM_UP_ROUNDS + args.rounds)
        ][WARM_UP_ROUNDS:]
    direct = statistics.median(each["direct"] for each in rounds)
    print(f"direct: {direct:.1f} ms")
    added = {}
    for name in ("agent serve", "LiteLLM"):
        times = [each[name] - direct for each in rounds]
        added[name] = statistics.median(times)
        print(f"{name} adds {added[name]:.1f} ms (p90 {statistics.quantiles(times, n=10)[-1]:.1f})")
    print(f"ratio: {added['agent serve'] / added['LiteLLM']:.2f}")


if __name__ == "__main__":
    main()
