"""The words of a message that a help desk keeps as HTML."""

_LINE_ENDS = ("p", "div", "br", "li", "tr", "td", "pre", "h1", "h2", "h3", "h4", "h5", "h6")
_QUOTES = {"blockquote", "gmail_quote", "yahoo_quoted"}


def text_of_html(html: str) -> str:
    """Leaves out the earlier e-mail that a reply quotes, which is somebody else's words."""
    from bs4 import BeautifulSoup
    from bs4.element import NavigableString, PageElement, Tag

    pieces: list[str] = []
    # The wrapper keeps the parser from warning of a message that is only a link.
    pending: list[PageElement | None] = [BeautifulSoup(f"<div>{html}</div>", "html.parser")]
    while pending:
        node = pending.pop()
        if node is None:
            pieces.append("\n")
        elif type(node) is NavigableString:  # its subclasses are comments, scripts and styles
            pieces.append(node.replace("\n", " "))
        elif isinstance(node, Tag) and _QUOTES.isdisjoint([node.name, *node.get_attribute_list("class")]):
            line_end = [None] if node.name in _LINE_ENDS else []
            pending += [*line_end, *reversed(node.contents), *line_end]
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(pieces).split("\n"))))
