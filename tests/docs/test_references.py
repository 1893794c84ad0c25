"""What the manual names exists: pages, headings, images, make targets, commands and flags."""

import re
import shlex

import pytest

from omp_lsp.cli.arguments import parse
from tests.docs.pages import BLOCK, CHECKOUT, PAGES, blocks

NUMBER = re.compile(r"\d+(?:[,.]\d+)*")

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
        yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def shell_lines(page):
    return [line for language, text in blocks(page) if language == "sh" for line in text.splitlines()]


@every_page
def test_links_lead_somewhere(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert set(others) <= {target for target, _ in links(readme)}


@every_page
def test_commands_that_are_not_run_are_at_least_well_formed(page):
    targets = re.findall(r"^([\w-]+):(?!=)", (CHECKOUT / "Makefile").read_text(), re.MULTILINE)
    for line in (*shell_lines(page), *re.findall(r"`(make [^`]*)`", prose(page))):
        if line.startswith("omp-lsp "):
            assert parse(shlex.split(line, comments=True)[1:])
        elif line.startswith("make "):
            assert line.split()[1] in targets


def test_a_figure_in_the_readme_is_that_of_the_page_it_links_to():
    quoted = re.findall(r"\[([^]]*\d[^]]*)\]\((docs/[^)#]*)", prose(PAGES[0]))
    assert quoted
    for text, page in quoted:
        assert set(NUMBER.findall(text)) <= set(NUMBER.findall(prose(CHECKOUT / page))), text
