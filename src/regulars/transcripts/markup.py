"""The words of a message that a help desk keeps as HTML."""

from regulars.errors import TooLargeError

_BLOCKS = "p, div, br, li, tr, td, pre, h1, h2, h3, h4, h5, h6"
_NOT_THEIRS = "blockquote, .gmail_quote, .yahoo_quoted, script, style, title"
_LINE_END = "\u2028"

MAX_TAGS = 20_000
"""The time to parse HTML grows with the square of how deep it is nested."""


def text_of_html(html: str) -> str:
    """Leaves out the earlier e-mail that a reply quotes, which is somebody else's words."""
    from selectolax.lexbor import LexborHTMLParser

    if html.count("<") > MAX_TAGS:
        raise TooLargeError(f"a message has at most {MAX_TAGS:,} HTML tags")
    page = LexborHTMLParser(html.encode())
    for node in reversed(page.css(_NOT_THEIRS)):  # the inner ones first
        node.decompose()
    for node in page.css(_BLOCKS):
        node.insert_before(_LINE_END)
        node.insert_after(_LINE_END)
    lines = page.text().split(_LINE_END)
    return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))
