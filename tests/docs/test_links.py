"""Every link between the manual's pages leads to a file, and to a heading in it."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CODE_BLOCK = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)


def prose(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r'(?:\]\(|<img src=")(?!https?:)([^)"]+)', prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{page.name}: {link}"


def test_every_link_leads_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    assert [link for page in pages for link in broken_links(page)] == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# The `GPU`'s state\n[x](#the-gpus-state) [y](a.md#gone) [z](b.md)\n")
    assert list(broken_links(page)) == ["a.md: a.md#gone", "a.md: b.md"]
