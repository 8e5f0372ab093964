"""From the bytes of a web page to the text that a reader would see."""

import warnings

from w3lib.encoding import html_to_unicode


def readable_text(body: bytes, content_type: str) -> str:
    # Decodes as browsers do, to whom a page that says Shift_JIS means Windows' wider set.
    text = html_to_unicode(content_type, body)[1]
    return _main_text(text) if "html" in content_type.lower() else text.strip()


def _main_text(html: str) -> str:
    # About trafilatura's own downloader, which is not used.
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")
    import trafilatura

    # It rejects a page that does not open with this tag.
    html = f"<html>{html}"
    main = trafilatura.extract(html, include_comments=False, fast=True)
    return main or trafilatura.html2txt(html)
