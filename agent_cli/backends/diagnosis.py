"""Telling which fault it is, from a status and the server's own words."""

import json
import math
import re
import time
from typing import Any

import httpx

from agent_cli.backends import faults
from agent_cli.backends.faults import Fault, Kind
from agent_cli.backends.http import proxy_for
from agent_cli.backends.traffic import escape_controls

LONGEST_DETAIL = 400
# The first match wins. Servers agree on statuses even less than on words.
BY_WORDS: list[tuple[str, Kind]] = [
    (r"quotaId[^,]*PerDay|quota exceeded for metric.{0,200}limit: 0\b", faults.NO_CREDIT),
    (r"quotaId[^,]*PerMinute|retryDelay|please retry in [0-9]", faults.RATE_LIMITED),
    (r"insufficient.(quota|credit|balance|funds)|(no|out of) credit", faults.NO_CREDIT),
    (r"exceeded your current quota|credit balance", faults.NO_CREDIT),
    (r"rate.?limit", faults.RATE_LIMITED),
    (r"not support (tool|function)|tools? .{0,20}(not |un)supported", faults.NO_TOOLS),
    (r"enable-auto-tool-choice|requires --jinja|support tool use", faults.NO_TOOLS),
    (r"parsing tool call|parse tool call|tool_use_failed", faults.MALFORMED_CALL),
    (r"more system memory|out.of.memory|(unable|failed) to allocate|cudamalloc", faults.NO_MEMORY),
    (r"exceed.{0,40}context|context.(length|size|window).{0,20}exceed", faults.OVERFLOW),
    (r"maximum context length|(prompt|input) (is )?too long", faults.OVERFLOW),
    (r"context (the )?overflows|greater than the context length|>= n_ctx", faults.OVERFLOW),
    (r"model\b.{0,200}(not found|does not exist)|model_not_found", faults.UNKNOWN_MODEL),
    (r"(unknown|invalid|no such|not a valid) model", faults.UNKNOWN_MODEL),
    (r"(invalid|incorrect).api.key|api key not valid", faults.BAD_KEY),
    (r"unexpectedly stopped|process has terminated|while running the model", faults.CRASHED),
    (r"overloaded|server (is )?busy|loading model|retry your request", faults.BUSY),
]
BY_STATUS = {
    401: faults.BAD_KEY,
    402: faults.NO_CREDIT,
    403: faults.FORBIDDEN,
    404: faults.NO_ROUTE,
    405: faults.NO_ROUTE,
    407: faults.PROXY,
    408: faults.BUSY,
    413: faults.OVERFLOW,
    429: faults.RATE_LIMITED,
    502: faults.GATEWAY,
    503: faults.BUSY,
    504: faults.GATEWAY,
    529: faults.BUSY,
}
PARSER_WORDS = r"(?i)\bEOF\b|pars(e|ing)|syntax|invalid character|unexpected end|tool.?call"
WINDOW = (
    r'(?:n_ctx"?:\s*|n_ctx \(|maximum context length is |context size \(|context length of only )'
    r"([0-9]{1,9})"
)
PLAN_LIMIT = r"Limit ([0-9]{1,9}), Requested ([0-9]{1,9})"
WAIT = r'(?:(?:retry|try again) in |"retryDelay":\s*")([0-9]{1,9}(?:\.[0-9]+)?)s\b'


def from_response(response: httpx.Response, text: str) -> Fault:
    status = response.status_code
    if 300 <= status < 400:
        location = response.headers.get("location", "").partition("?")[0]
        return Fault(faults.REDIRECT, f"it points to {one_line(location)}", status=status)
    if is_html(text):
        kind = BY_STATUS.get(status, faults.WEB_PAGE)
        fault = web_page(text, kind if kind.retries else faults.WEB_PAGE, status)
    else:
        fault = from_words(text, status)
    if (seconds := retry_after(response.headers.get("retry-after", ""))) is not None:
        fault.retry_after = seconds
    return fault


def from_words(text: str, status: int | None = None) -> Fault:
    """`text` is an error body, or with no `status` an error line of a stream."""
    message, code = _read_error(text)
    code = status or code
    by_status = BY_STATUS.get(code or 0, faults.REFUSED if 400 <= (code or 0) < 500 else None)
    by_words = next((kind for words, kind in BY_WORDS if re.search(words, text[:4000], re.I)), None)
    if code in (401, 402) or (code == 429 and by_words is not faults.NO_CREDIT):
        by_words = None
    fault = Fault(by_words or by_status or faults.FAILED, one_line(message), status=status)
    fault.body = text
    if window := re.search(WINDOW, text):
        fault.window = int(window[1])
    if (plan := re.search(PLAN_LIMIT, text)) and int(plan[2]) > int(plan[1]) > 0:
        fault.kind, fault.window = faults.OVER_PLAN, int(plan[1])
    if fault.kind.retries and (wait := re.search(WAIT, text)):
        fault.retry_after = float(wait[1])
    return fault


def from_exception(error: httpx.RequestError, host: str) -> Fault:
    detail = one_line(str(error))
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        if re.search(r"SSL|certificate", detail):
            return Fault(faults.TLS, detail)
        return Fault(faults.PROXY if proxy_for(host) else faults.DOWN, detail)
    if isinstance(error, httpx.ProxyError):
        return Fault(faults.PROXY, detail)
    if isinstance(error, httpx.TimeoutException):
        return Fault(faults.SILENT)
    if isinstance(error, httpx.DecodingError | httpx.UnsupportedProtocol) or "illegal" in detail:
        return Fault(faults.GARBLED, detail)
    return Fault(faults.LOST)


def from_stray_text(text: str) -> Fault:
    """For a successful response that holds something other than the protocol's JSON."""
    return web_page(text) if is_html(text) else Fault(faults.GARBLED, one_line(text[:80]))


def blames_call(fault: Fault) -> bool:
    """Whether a failure of a request with tools came from parsing the model's call."""
    return fault.kind is faults.FAILED and bool(re.search(PARSER_WORDS, fault.detail))


def is_html(text: str) -> bool:
    return text.lstrip("\ufeff \t\r\n").startswith("<")


def web_page(text: str, kind: Kind = faults.WEB_PAGE, status: int | None = None) -> Fault:
    title = re.search(r"(?i)<(?:title|h1)>([^<]{1,100})", text)
    detail = f'an HTML page titled "{one_line(title[1])}"' if title else "an HTML page"
    if kind is faults.WEB_PAGE:
        detail = detail.removeprefix("an HTML page").strip()
    return Fault(kind, detail, status=status)


def retry_after(value: str) -> float | None:
    """Seconds, from either form of the header."""
    try:
        seconds = float(value)
    except ValueError:
        from email.utils import mktime_tz, parsedate_tz

        try:
            date = parsedate_tz(value)
            seconds = mktime_tz(date) - time.time() if date else math.nan
        except (ValueError, OverflowError):
            return None
    return max(0.0, seconds) if math.isfinite(seconds) else None


def one_line(text: str) -> str:
    line = " ".join(text.split()).encode(errors="replace").decode()
    return escape_controls(line if len(line) <= LONGEST_DETAIL else f"{line[:LONGEST_DETAIL]}...")


def _read_error(text: str) -> tuple[str, int | None]:
    """The message in any server's error shape, and the status that it may carry."""
    try:
        error: Any = json.loads(text)
    except (ValueError, RecursionError):
        return text, None
    if isinstance(error, list) and error:
        error = error[0]
    code, cause = None, None
    for key in ("error", "detail", "message"):
        if isinstance(error, dict) and error.get(key):
            code = error["code"] if type(error.get("code")) is int else code
            if isinstance(metadata := error.get("metadata"), dict):
                cause = metadata.get("raw")  # A gateway passes on its provider's error here.
            error = error[key]
    message = error if isinstance(error, str) else text
    return f"{message}: {_read_error(cause)[0]}" if isinstance(cause, str) else message, code
