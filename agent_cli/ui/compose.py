"""From what was typed to the message: files, MCP resources and a skill."""

import re
from collections.abc import Sequence
from pathlib import Path

from agent_cli.chat import Chat
from agent_cli.context.attachments import MAX_TEXT_BYTES, attach, fenced
from agent_cli.core.errors import ConfigError
from agent_cli.core.skills import Skill
from agent_cli.ui.mentions import mentioned_files
from agent_cli.ui.say import say

_RESOURCE = re.compile(r"""(?<![A-Za-z0-9_.+-])[@＠](?:"([^"\n]+)"|([^\s:@]+:[!-~]+))""")


def compose(
    chat: Chat, typed: str, files: Sequence[Path], *, piped: str = "", skill: str | None = None
) -> tuple[str, tuple[str, ...]]:
    """The message and its images. Only typed words may name a file: piped text can be anyone's."""
    typed = "" if typed == "-" else typed
    resources, rest = _resources(chat, typed)
    if skill:
        from agent_cli.context.instructions import skill_prompt

        window = chat.backend.window(chat.settings.model, chat.settings.sampling)
        chosen = named_skill(chat.settings.skills, skill)
        typed = skill_prompt(chosen, typed, window, lambda text: say(text, "warning"))
    piped = piped.strip("\n")
    # Alone, it is the person's own message. Beside their words, it is outside text.
    parts = (fenced(piped) if piped.strip() and typed.strip() else piped, typed, *resources)

    def can_see() -> bool:
        capabilities = chat.backend.describe(chat.settings.model).capabilities
        return capabilities is None or "vision" in capabilities

    prompt = "\n\n".join(part for part in parts if part.strip())
    return attach(prompt, [*files, *mentioned_files(rest)], vision=can_see)


def named_skill(skills: Sequence[Skill], name: str) -> Skill:
    for skill in skills:
        if skill.name.lower() == name.lstrip("/").lower():
            return skill
    known = ", ".join(skill.name for skill in skills)
    fix = f"The skills are: {known}." if known else "Put it in ~/.agents/skills/NAME/SKILL.md."
    raise ConfigError(f"There is no skill named {name}. {fix}")


def _resources(chat: Chat, typed: str) -> tuple[list[str], str]:
    """Each `@SERVER:URI` as an attachment, and the words without them."""
    servers, found = chat.runner.toolbox.servers, {}

    def read(mention: re.Match[str]) -> str:
        name, _, uri = (mention[1] or mention[2].rstrip(".,;:!?)'\"")).partition(":")
        if name not in servers:
            return mention[0]
        text = servers[name].read_resource(uri)
        if len(text) > MAX_TEXT_BYTES:
            raise ConfigError(f"Cannot attach {uri}: it has over {MAX_TEXT_BYTES:,} characters.")
        found[name, uri] = f"File {uri}:\n{fenced(text.rstrip())}"
        return ""

    rest = _RESOURCE.sub(read, typed) if servers else typed
    return list(found.values()), rest
