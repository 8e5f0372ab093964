"""The aids by name. `--no-aid NAME` switches one off."""

from agent_cli.core.settings import Settings

AIDS = {
    "recovery": "Run calls that were written as text.",
    "coercion": "Mend names and arguments where the meaning is certain.",
    "family": "Use the tool format that the model was trained on, and answer in a separate step.",
    "dates": "Tell the model today's date.",
    "embeddings": "Search your files by meaning too, if the server has an embedding model.",
    "menu": "Offer only the relevant tools of a long menu.",
    "quotes": "Do not run a call that was copied from a file or a result.",
    "relevance": "Do not run a small model's call on a remark.",
    "arguments": "Ask for an invalid call again, under its schema.",
    "identifiers": "Do not run a call with an identifier that nobody gave.",
    "repeats": "Do not run a call again when nothing has changed.",
    "lookups": "Ask a small model for the read that it left out.",
    "binding": "Find the identifier that a call lacks, with the read that supplies it.",
    "retry": "Ask a small model once more after a tool's error.",
    "onward": "Follow a chain of reads to the one that has the answer.",
    "follow-through": "All of lookups, binding, retry and onward.",
    "faithfulness": "Hold a small model's answer to the results.",
    "figures": "Flag a figure that has no source.",
}
_FOLLOW_THROUGH = frozenset({"lookups", "binding", "retry", "onward"})
_NATIVE = frozenset({"recovery", "coercion", "repeats", "quotes", "menu"})


def active_aids(settings: Settings) -> frozenset[str]:
    off = settings.aids_off | (_FOLLOW_THROUGH if "follow-through" in settings.aids_off else set())
    return (_NATIVE if settings.calling == "native" else frozenset(AIDS)) - off
