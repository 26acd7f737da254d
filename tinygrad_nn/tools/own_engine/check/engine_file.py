"""Take the engine out of a script or a notebook.

Run its classes and what they use, and no more.
"""

import __future__

import ast
import re
import symtable
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tinygrad_nn.tools.formatting import file_and_line
from tinygrad_nn.tools.own_engine.discovery import BACKWARD
from tinygrad_nn.tools.recording.code_cells import CodeCell, read_cells

_IMPORTS = (ast.Import, ast.ImportFrom)
_DEFINITIONS = (
    ast.FunctionDef,
    ast.ClassDef,
    ast.Assign,
    ast.AnnAssign,
    ast.Pass,
    *_IMPORTS,
)


class Unreadable(Exception):
    """The file has a fault that keeps its engine from being defined."""


@dataclass(eq=False)
class Definition:
    """A statement at the top of the file."""

    file: str
    tree: ast.stmt
    sets: set[str]  # the globals that it binds
    # The names whose attributes or items it sets, as `Value.exp = exp` does.
    changes: set[str]
    reads: set[str]

    @classmethod
    def of(cls, file: str, tree: ast.stmt) -> "Definition":
        top = symtable.symtable(ast.unparse(tree), file, "exec")
        sets = {
            x.get_name()
            for x in top.get_symbols()
            if x.is_assigned() or x.is_imported()
        }
        reads, tables = set(), [top]
        for table in tables:  # the list grows as we go
            used = (x for x in table.get_symbols() if x.is_referenced())
            reads |= {x.get_name() for x in used if table is top or x.is_global()}
            tables += table.get_children()
        targets = tree.targets if isinstance(tree, ast.Assign) else []
        changes = {re.split(r"[.[]", ast.unparse(x))[0] for x in targets} - sets
        if isinstance(tree, ast.FunctionDef):  # it may give a class its operators
            changes = set(re.findall(r"(\w+)\.__\w+__ = ", ast.unparse(tree)))
        return cls(file, tree, sets, changes, reads)

    @property
    def where(self) -> str:
        return file_and_line(self.file, self.tree.lineno)

    @property
    def imports_all(self) -> bool:
        """Whether it is `from module import *`, which may bind any name."""
        return isinstance(self.tree, ast.ImportFrom) and self.tree.names[0].name == "*"

    @property
    def binds(self) -> set[str]:
        """The globals that it sets, or that a function in it declares global."""
        inner = [x for x in ast.walk(self.tree) if isinstance(x, ast.Global)]
        return self.sets.union(*(x.names for x in inner))

    def adds_to(self, name: str) -> bool:
        """Say whether it may give that class methods, by setattr or a decorator."""
        is_adding = isinstance(self.tree, ast.For | ast.Expr | ast.FunctionDef)
        return is_adding and name in self.reads

    def run(self, scope: dict[str, object]) -> None:
        module = ast.Module([self.tree], [])  # an annotation may name what is not run
        exec(
            compile(module, self.file, "exec", __future__.annotations.compiler_flag),
            scope,
        )


class EngineFile:
    """`classes` has the last definition of each class that may be an engine.

    The latest comes first.
    """

    def __init__(self, path: Path) -> None:
        self._all: list[Definition] = []
        # With each error goes how many definitions came before it.
        broken: dict[CodeCell, tuple[int, SyntaxError]] = {}
        try:
            cells = read_cells(path)
        except ValueError as error:
            if isinstance(error.__context__, OSError):  # no fault of what is in it
                raise OSError(error) from None
            raise Unreadable(error) from None
        for cell in cells:
            # A script that was exported from a notebook may keep lines such as !pip.
            as_code = cell._replace(is_ipython=True).with_file_as_code()
            try:
                self._all += [
                    Definition.of(cell.name, x) for x in _flat(as_code.parse().body)
                ]
            except SyntaxError as error:
                broken[cell] = len(self._all), error
        self.classes = self._classes()
        # A notebook may well have unfinished cells, but an older version must not be
        # marked.
        for cell, (place, fault) in broken.items():
            names = set(re.findall(r"^\s*class\s+(\w+)", cell.text, re.MULTILINE))
            later = {name for each in self._all[place:] for name in each.sets}
            if not self.classes or any(name in self.classes for name in names - later):
                where = file_and_line(cell.name, fault.lineno or 1)
                raise Unreadable(f"Python cannot read {where}: {fault.msg}")

    def _classes(self) -> dict[str, Definition]:
        classes = [(x, x.tree) for x in self._all if isinstance(x.tree, ast.ClassDef)]
        patched = {name for each in self._all for name in each.changes}
        for marks in (
            "__(add|mul)__",
            r"\bdef back(ward|prop)\(",
            "grad|deriv|adjoint",
        ):
            found: dict[str, Definition] = {}
            for each, tree in classes:
                is_kin = {"Value", *found} & {tree.name, *map(ast.unparse, tree.bases)}
                if (
                    is_kin
                    or tree.name in patched
                    or re.search(marks, ast.unparse(tree))
                ):
                    found.pop(tree.name, None)
                    found[tree.name] = each
            if found:
                return dict(reversed(found.items()))
        return {}

    def left_out(self) -> list[Definition]:
        """List the statements that we do not run, though Python would."""
        needed = self.needed()
        return [each for each in self._all if each not in needed]

    def imports_from(self, package: str) -> bool:
        """Say whether the engine imports from that package, or by a relative name."""
        for definition in self.needed():
            match definition.tree:
                case ast.ImportFrom(module, _, level):
                    if level or str(module).partition(".")[0] == package:
                        return True
                case ast.Import(aliases):
                    if any(x.name.partition(".")[0] == package for x in aliases):
                        return True
        return False

    def needed(self) -> list[Definition]:
        """What defines or changes the classes, and all it uses, in file order."""
        last = {name: self._all.index(each) for name, each in self.classes.items()}
        # A later import of the same name, to compare with, would take the engine's
        # place.
        usable = [
            x
            for i, x in enumerate(self._all)
            if all(i <= last.get(n, i) for n in x.sets)
        ]
        functions = [x for x in usable if isinstance(x.tree, ast.FunctionDef)]
        setting = (x for x in functions if x.changes or "setattr" in x.reads)
        setters = {"setattr", *(name for each in setting for name in each.sets)}
        backwards = [
            x for x in usable if isinstance(x.tree, (ast.FunctionDef, *_IMPORTS))
        ]
        names = {
            *self.classes,
            *(n for x in backwards for n in x.sets if BACKWARD.fullmatch(n)),
        }

        def is_needed(each: Definition) -> bool:
            match each.tree:
                case ast.ImportFrom(names=[ast.alias("*")]):
                    return True
                case ast.FunctionDef(decorator_list=[_, *_]):
                    # It may add itself to a class.
                    return bool((each.sets | each.reads) & (names | setters))
                case ast.For() | ast.Expr():
                    # No other loop or call counts: that is training.
                    return bool(each.reads & setters)
            is_definition = all(
                isinstance(x, _DEFINITIONS) for x in _branches(each.tree)
            )
            return is_definition and bool((each.sets | each.changes) & names)

        found: set[Definition] = set()
        while new := [each for each in usable if each not in found and is_needed(each)]:
            found.update(new)
            names.update(*(each.reads for each in new))
        return [each for each in usable if each in found]


def _branches(tree: ast.stmt) -> list[ast.stmt]:
    """The statements in an `if` or a `try`. Any other is its own only branch."""
    match tree:
        case ast.If(_, body, orelse):
            return [x for each in (*body, *orelse) for x in _branches(each)]
        case ast.Try(body, handlers, orelse):
            inner = [*body, *(x for handler in handlers for x in handler.body), *orelse]
            return [x for each in inner for x in _branches(each)]
    return [tree]


def _flat(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """A choice between definitions stays whole.

    Other blocks give up the definitions that they hold.
    """
    for tree in body:
        branches = _branches(tree)
        is_choice = all(
            isinstance(x, _DEFINITIONS) and type(x) is not ast.ClassDef
            for x in branches
        )
        yield from [tree] if is_choice else branches
