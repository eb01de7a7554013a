"""Reject access to scores, readings, labels or measurements that bypasses blinding.

Run as `python -m lint.blinding`. It reads every module and template of the site, except the
modules in `WRITERS`. The models may be named as types, and in no other way.
"""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

PACKAGES = ("ddhlab", "frontend", "labeling")
WRITERS = (
    *(f"labeling/{name}/" for name in ("readings", "scoring", "training", "workflows")),
    *("labeling/backups/", "labeling/datasets/", "labeling/tables/labels.py"),
)
MODELS = {
    "Score",
    "Drawing",
    "Reading",
    "ReferenceLabel",
    "Measurement",
    "SnapshotEntry",
    "Exposure",
}
MODEL_MODULES = {f"labeling.{app}.models" for app in ("readings", "scoring", "training")}
RELATIONS = {"scores", "readings", "references", "measurements", "snapshot", "exposures"}
JOIN_ALIASES = {"score", "label"}

RESTRICTED_MODULES = {
    "labeling.readings.blinding.joins": (),
    "labeling.readings.blinding.exposure": (),
    "labeling.readings.blinding.aggregates": (
        "labeling/reports/dashboards/",
        "labeling/reports/documents/study.py",
        *(
            f"labeling/reports/{name}.py"
            for name in ("attention", "dynamic", "operators", "overview", "repeatability")
        ),
    ),
    "labeling.training.predictions": ("labeling/reports/exports.py", "labeling/reports/runs.py"),
}
"""Modules that can return results without recording an exposure, and who may import each."""

_OPINIONS = "opinions"
"""The name of what `blinding.open_opinions` returns, whose lists are named like the relations."""
_COUNTING_METHODS = {"count", "exists"}
_QUERY_FUNCTIONS = {
    *("filter", "exclude", "get", "values", "values_list", "order_by", "annotate", "aggregate"),
    *("alias", "select_related", "prefetch_related", "Prefetch", "FilteredRelation", "getattr"),
    *("Q", "F", "When", "OuterRef", "Count", "Min", "Max", "Avg", "Sum", "get_object_or_404"),
}
_UNCHECKED_FUNCTIONS = {"get_model", "raw", "extra", "RawSQL"}
_LOOKUP = re.compile(r"-?\w*[a-z]__\w*")
_TEMPLATE_RELATION = re.compile(rf"(\w+)\.({'|'.join(RELATIONS)})\b")

type Violation = tuple[int, str]


def check_project(root: Path) -> Iterator[str]:
    """Yield `path:line: message` for each violation under `root`."""
    paths = [path for package in PACKAGES for path in sorted((root / package).rglob("*.*"))]
    sources = {
        path.relative_to(root).as_posix(): path.read_text()
        for path in paths
        if path.suffix in (".py", ".html") and "migrations" not in path.parts
    }
    selectors = {
        name
        for path, source in sources.items()
        if path.startswith(WRITERS) and "/blinding/" not in path and path.endswith(".py")
        for name in find_selectors(source)
    }
    for path, source in sources.items():
        if path.endswith(".html"):
            violations = check_template(source)
        elif not path.startswith(WRITERS):
            violations = check_module(source, path, selectors)
        else:
            continue
        yield from (f"{path}:{line}: {message}" for line, message in sorted(set(violations)))


def find_selectors(source: str) -> Iterator[str]:
    """Yield the functions that return a queryset of `MODELS`, but those for a user's own rows."""
    pattern = re.compile(rf"QuerySet\[({'|'.join(MODELS)})\b")
    for node in ast.parse(source).body:
        if not isinstance(node, ast.FunctionDef) or "_own_" in node.name:
            continue
        is_filter = pattern.search(ast.unparse(node.args))  # It only narrows what it is given.
        if node.returns and pattern.search(ast.unparse(node.returns)) and not is_filter:
            yield node.name


def check_template(source: str) -> Iterator[Violation]:
    for line_number, line in enumerate(source.splitlines(), 1):
        for tag in re.findall(r"\{[{%].*?[%}]\}", line):
            for owner, relation in _TEMPLATE_RELATION.findall(tag):
                if owner != _OPINIONS:
                    yield line_number, f"{owner}.{relation} is a related manager"


def check_module(source: str, path: str, selectors: set[str]) -> Iterator[Violation]:
    tree = ast.parse(source)
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    type_nodes = {node for root in _find_types(tree) for node in ast.walk(root)}
    imported_names = {
        alias.asname or alias.name: alias.name
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    for node in ast.walk(tree):
        match node:
            case _ if node in type_nodes:
                pass
            case ast.Import() | ast.ImportFrom():
                yield from _check_import(node, path)
            case ast.Name(id=name) if imported_names.get(name) in MODELS:
                yield node.lineno, f"{imported_names[name]} may be used only as a type"
            case ast.Attribute(attr=name) if name in MODELS:
                yield node.lineno, f"{name} may be used only as a type"
            case ast.Attribute(value=owner, attr=name) if name in RELATIONS:
                if ast.unparse(owner) != _OPINIONS and not _is_counted(node, parents):
                    yield node.lineno, f".{name} is a related manager"
            case ast.Attribute(attr="condition" | "of", value=owner) if "selection" in (
                ast.unparse(owner).lower()
            ):
                yield node.lineno, "a selection filters by results"
            case ast.Constant(value=str(lookup)) | ast.keyword(arg=str(lookup)):
                if _is_join(lookup, node, parents):
                    yield node.lineno, f"{lookup} joins to results"
            case ast.Call(func=function):
                name = _get_last_name(function)
                if imported_names.get(name, name) in selectors and not _is_counted(node, parents):
                    yield node.lineno, f"{name}() returns results, which may only be counted"
                if name in _UNCHECKED_FUNCTIONS:
                    yield node.lineno, f"{name}() can reach any table"


def _check_import(node: ast.Import | ast.ImportFrom, path: str) -> Iterator[Violation]:
    package = node.module if isinstance(node, ast.ImportFrom) else None
    for alias in node.names:
        module = f"{package}.{alias.name}" if package else alias.name
        if module in MODEL_MODULES:
            yield node.lineno, f"import names from {module}, not the module"
        for restricted, importers in RESTRICTED_MODULES.items():
            if restricted in (module, package) and not path.startswith(importers):
                yield node.lineno, f"{restricted} records no exposure"


def _find_types(tree: ast.Module) -> Iterator[ast.AST]:
    """Yield annotations, type aliases, base classes, and each serializer's `model = ...`."""
    for node in ast.walk(tree):
        match node:
            case (
                ast.arg(annotation=ast.expr() as annotation) | ast.AnnAssign(annotation=annotation)
            ):
                yield annotation
            case ast.FunctionDef(returns=ast.expr() as annotation):
                yield annotation
            case ast.TypeAlias():
                yield node
            case ast.ClassDef():
                yield from node.bases
                if node.name == "Meta":
                    yield from (
                        line for line in node.body if ast.unparse(line).startswith("model =")
                    )


def _is_join(lookup: str, node: ast.AST, parents: dict[ast.AST, ast.AST]) -> bool:
    if _LOOKUP.fullmatch(lookup):
        segments = lookup.lstrip("-").split("__")
        return segments[0] in JOIN_ALIASES or not RELATIONS.isdisjoint(segments)
    call = parents[node]
    is_query = isinstance(call, ast.Call) and _get_last_name(call.func) in _QUERY_FUNCTIONS
    return is_query and lookup.lstrip("-") in RELATIONS


def _is_counted(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> bool:
    """Return whether the rows of `node` are only counted, or all deleted."""
    method = parents[node]
    if not isinstance(method, ast.Attribute):
        return False
    call = parents[method]
    if method.attr == "aggregate" and isinstance(call, ast.Call):
        values = [*call.args, *(keyword.value for keyword in call.keywords)]
        return all(re.fullmatch(r"Count\('[\w*]+'\)", ast.unparse(value)) for value in values)
    if method.attr == "all":
        return getattr(parents[call], "attr", None) == "delete"
    return method.attr in _COUNTING_METHODS


def _get_last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


if __name__ == "__main__":
    if messages := list(check_project(Path(__file__).parents[1])):
        sys.exit("\n".join([*messages, "Get results through labeling.readings.blinding."]))
