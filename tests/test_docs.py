"""Checks that the docs lead somewhere: links, anchors and paths resolve, and pages stay short."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
MAX_WORDS = 1500
CODE_FOLDERS = ["benchmarks", "functions", "infra", "localstack", "newsvane", "scripts", "shared"]
FOLDERS = "|".join([*CODE_FOLDERS, "docs", "requirements", "tests", r"\.ci"])
PROJECT_PATH = re.compile(rf"(?<![\w/.-])(?:{FOLDERS})/[\w/.*-]*")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    """The anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(page):
    """Each link's target file and anchor."""
    for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@each_page
def test_links_and_anchors_resolve(page):
    for target, anchor in relative_links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@each_page
def test_the_paths_that_a_page_names_exist(page):
    paths = {path.rstrip("./") for path in PROJECT_PATH.findall(page.read_text("utf-8"))}
    assert [path for path in paths if not any(ROOT.glob(path))] == []


@each_page
def test_a_page_is_short(page):
    words = [word for word in page.read_text("utf-8").split() if word != "|"]
    assert len(words) <= MAX_WORDS


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    linked = {target for target, _ in relative_links(readme)}
    assert [page for page in others if page.resolve() not in linked] == []


def test_the_pages_that_the_code_names_exist():
    named = {
        page
        for folder in [*CODE_FOLDERS, "tests"]
        for module in (ROOT / folder).rglob("*.py")
        for page in re.findall(r"docs/[\w/-]+\.md", module.read_text("utf-8"))
    }
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []
