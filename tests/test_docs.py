import re
from pathlib import Path

import pytest

from tracker.settings import Settings
from tracker.yaml_file import read_yaml, validate

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SITES = [
    *(path.read_text() for path in sorted((ROOT / "configs").glob("*.yaml"))),
    *(
        block
        for page in PAGES
        for block in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
        if re.search(r"^cameras:", block, re.MULTILINE)
    ),
]


@pytest.mark.parametrize("text", SITES, ids=range(len(SITES)))
def test_every_example_site_is_valid(text, tmp_path):
    (tmp_path / "cams.yaml").write_text(text)
    assert validate(Settings, read_yaml(tmp_path / "cams.yaml"), "example").cameras


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]
