"""The rules of docs/architecture.md, and the manual's links."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = ["mail", "features", "model", "store", "training", "service", "checks", "cli"]


def test_pymilter_keeps_its_import_name():
    assert not (ROOT / "milter/__init__.py").exists()


def test_imports_run_one_way():
    for place, layer in enumerate(LAYERS):
        for source in (ROOT / "milter/bayesmilter" / layer).rglob("*.py"):
            imported = re.findall(r"(?:from|import) bayesmilter\.(\w+)", source.read_text())
            assert not set(imported) & set(LAYERS[place + 1 :]), source


def test_links_in_the_manual_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / (target or page.name)
            assert linked.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", linked.read_text().lower())
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], (
                    page,
                    anchor,
                )
