"""The tokens that model families put around calls, and the debris that they leave in them."""

import re
import unicodedata

NAMESPACE = r"(?:[\w.-]{1,20}:|[｜|]{1,2}\w{1,12}[｜|]{1,2}[ ]?)?"
"""As in `<minimax:invoke` and `<｜DSML｜invoke`."""
CALL_TAG = rf"""(?:(?i:
    <[/|｜]{{0,2}}{NAMESPACE}(?:[a-z]{{1,12}}_)?(?:tool|function)[_▁-]?(?:calls?|use)
        (?:[_▁](?:section|start|begin|end)){{0,2}}(?::\w{{1,12}})?[|｜]?>
  | \[(?:/|END_)?(?:tool|function)_?(?:calls?|request|use)\] | \[(?:calling\ tool|tool_call):)
  | <\|(?:python_(?:tag|start)|START_ACTION|action_start|plugin|tools_prefix)\|>
  | functools(?=\[) | <tools>(?=\s?\{{) | ```tool_(?:code|calls?)
  | (?:<\|channel\|>(?:commentary|analysis)\ ?|<\|start\|>assistant\ )(?=to=))"""
INVOKE = rf"<{NAMESPACE}(?:function|invoke|tool(?:_call|_use)?)(?:=|[ ]name=)"
GEMMA_QUOTE = r'(?:<\|"\|>|<escape>)'
# One character. A tokenizer has whole tokens for the rest of ASCII, so those are meant as written.
BYTES = (
    r"(?i:<0x0[9A]>|<0x[CD]\w><0x[89AB]\w>|<0xE\w>(?:<0x[89AB]\w>){2}|<0xF\w>(?:<0x[89AB]\w>){3})"
)
_DELIMITERS = rf"(?:</?arg_value>|{GEMMA_QUOTE})++"
# Those inside a value are matched too, and kept, so that a long run is scanned only once.
_VALUE_DEBRIS = re.compile(rf"\A{_DELIMITERS}|{_DELIMITERS}\Z|(`[^`\n]*+`|{_DELIMITERS})|({BYTES})")


def decode_bytes(tokens: str) -> str:
    try:
        return bytes.fromhex(re.sub("<0[xX]|>", "", tokens)).decode()
    except ValueError:
        return tokens


def bare_value(text: str) -> str:
    """Without the tokens that delimit a value, and with byte tokens outside code spans decoded."""
    return _VALUE_DEBRIS.sub(lambda found: found[1] or decode_bytes(found[2] or ""), text)


def bare_name(name: str) -> str:
    """A tool's or a parameter's name without the tokens or the namespace around it."""
    name = re.sub(r"^(?:[\s\"'`]|<[^<>=]{1,40}>|\[[A-Z_]{1,20}\])++", "", name)
    name = re.sub(r"""^<?[\w:｜|]{0,40}(?: name)?=["']?""", "", name)
    name = re.sub(r"^(?:functions?|default_api|tools?|call)[.:]", "", name)
    # A name that has swallowed arguments stays wrong, or the call would run without them.
    bare = re.split(r"[<>\[({\n]|:\d*$", name, maxsplit=1)[0].strip(" \"'`")
    return name if re.search(r"<arg_value>[^<]|[({][^)}]", name) else bare


def folded(name: str) -> str:
    """Without letter case, character width and separators."""
    return re.sub(r"[\s_.\-]", "", unicodedata.normalize("NFKC", name)).casefold()
