"""The help that a small model gets. `--no-aid NAME` switches one off."""

from agent_cli.core.settings import Settings

AIDS = {
    "recovery": "Run calls that were written as text.",
    "coercion": "Mend names and arguments where the meaning is certain.",
    "repeats": "Do not run a call again when nothing has changed.",
    "family": "Use the tool format that the model was trained on, and answer in a separate step.",
    "identifiers": "Challenge an identifier that nobody gave.",
    "relevance": "Drop a call that nothing in the question supports.",
    "follow-through": "Ask for another call when part of the question is left over.",
    "figures": "Flag a figure that has no source, and have a small model calculate it.",
    "faithfulness": "Show the results when the answer ignores them.",
    "menu": "Offer only the relevant tools of a long menu.",
}
_NATIVE_AIDS = frozenset({"recovery", "coercion", "repeats"})


def active_aids(settings: Settings) -> frozenset[str]:
    offered = _NATIVE_AIDS if settings.calling == "native" else frozenset(AIDS)
    return offered - settings.aids_off
