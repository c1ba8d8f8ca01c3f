"""The rules of docs/architecture.md, and the manual's links."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "milter/bayesmilter"
TREES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): ast.parse(path.read_text())
    for path in PACKAGE.rglob("*.py")
    if not path.name.startswith("__")
}


def imports_of(module):
    """Those within functions too."""
    nodes = [node for node in ast.walk(TREES[module]) if isinstance(node, ast.ImportFrom)]
    names = {
        name
        for node in nodes
        for alias in node.names
        for name in (node.module, f"{node.module}.{alias.name}")
    }
    return {
        name.removeprefix("bayesmilter.") for name in names if name.startswith("bayesmilter.")
    } & TREES.keys()


def test_pymilter_keeps_its_import_name():
    assert not (ROOT / "milter/__init__.py").exists()


def test_each_part_imports_only_from_those_above_it_in_the_manual():
    table = (ROOT / "docs/architecture.md").read_text().partition("## Source")[2].partition("\n## ")[0]
    order = [name for row in re.findall(r"(?m)^\| (`.*?) \|", table) for name in re.findall(r"`(\w+)", row)]
    assert set(order) == {module.partition(".")[0] for module in TREES}
    for module in TREES:
        for imported in imports_of(module):
            assert order.index(imported.partition(".")[0]) <= order.index(module.partition(".")[0]), (
                module,
                imported,
            )


def test_no_modules_import_each_other_in_a_circle():
    assert len(
        list(TopologicalSorter({module: imports_of(module) for module in TREES}).static_order())
    ) == len(TREES)


def test_all_sql_is_in_the_store():
    sql = re.compile(r"\b(SELECT|INSERT INTO|UPDATE \w+ SET|DELETE FROM|PRAGMA|ORDER BY)\b|= \?")
    assert [
        name
        for name, tree in TREES.items()
        if not name.startswith("store.") and sql.search(ast.unparse(tree))
    ] == []


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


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
