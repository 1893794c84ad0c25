"""The manual's pages, and the code blocks in them."""

import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def blocks(page):
    """Each block's language and text."""
    return BLOCK.findall(page.read_text("utf-8"))


def only_block(name, language):
    [text] = [text for written, text in blocks(CHECKOUT / "docs" / name) if written == language]
    return text
