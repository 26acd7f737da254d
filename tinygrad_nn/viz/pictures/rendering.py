"""A Graphviz graph that renders without Graphviz on the system, and safe text to put in it."""

import html
import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import graphviz

from ...saving import FileName
from ...support.formatting import printable

# Blue and vermilion stay distinct under every common form of colour blindness.
POSITIVE, NEGATIVE, NEUTRAL = "#0072b2", "#d55e00", "#9aa3ad"
INK, FAINT_INK = "#1c2430", "#56616e"
LEAF = {"style": "filled", "fillcolor": "#fff6dc", "color": "#c9a338"}
RESULT = {"style": "filled,rounded", "fillcolor": "#f1f5fa", "color": "#7f90a6"}
ACTIVE, ACTIVE_FILL = "#7b3fc4", "#efe4fc"
FONT = "Helvetica,Arial,sans-serif"
IMAGE_FORMATS = ("svg", "png", "pdf")

# pygraphviz runs in a child process: that keeps its warnings off stderr, and lets us stop it.
_BUNDLED_GRAPHVIZ = """
import sys
sys.path[:] = sys.argv[3:]
import pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog=sys.argv[2]))
"""


def escape(text: object, tooltip: bool = False) -> str:
    """Make any text safe in an HTML-like label, or in a tooltip, whose \\ is unescaped twice."""
    escaped = html.escape(printable(text)).replace("]", "&#93;")  # Graphviz 2.43 drops a lone ]
    return escaped.replace("\\", "\\" * (4 if tooltip else 2))


def styled(text: object, colour: str = INK, size: float = 12, bold: bool = False) -> str:
    """One run of plain text for an HTML-like label."""
    inner = escape(text) or " "  # Graphviz refuses an empty element
    inner = f"<b>{inner}</b>" if bold else inner
    return f'<font color="{colour}" point-size="{size}">{inner}</font>'


def stacked(*rows: str, width: float = 0) -> str:
    """An HTML-like label of centred rows, at least `width` points wide, without the empty ones."""
    cells = "".join(f'<tr><td width="{width:.0f}">{row}</td></tr>' for row in rows if row)
    return f'<<table border="0" cellspacing="0" cellpadding="1">{cells}</table>>'


def sign_colour(x: float) -> str:
    return POSITIVE if x > 0 else NEGATIVE if x < 0 else NEUTRAL


def key_line(signed: str, *remarks: str) -> str:
    """The key under a picture whose edges show the sign and size of a `signed`, if any."""
    signs = [(f"positive {signed}", POSITIVE), (f"negative {signed}", NEGATIVE)]
    entries = [*signs, ("wider is larger", FAINT_INK)] if signed else []
    entries += [(remark, FAINT_INK) for remark in remarks]
    return styled("   |   ", NEUTRAL, 11).join(styled(text, ink, 11) for text, ink in entries)


class Picture(graphviz.Digraph):  # type: ignore[misc]
    """A graphviz.Digraph, laid out by `dot` where that is on PATH, and else by pygraphviz."""

    time_limit: float = 120  # seconds

    def __repr__(self) -> str:
        """This is all that Jupyter shows of an SVG in a notebook that it does not trust."""
        return "<a picture: save it as a file, or in Jupyter trust the notebook or run this cell>"

    def pipe(
        self, format: str | None = None, *, encoding: str | None = None, **options: Any
    ) -> Any:
        """Return the picture as bytes, or as text if given an `encoding`."""
        format, engine = format or self.format, options.get("engine") or self.engine
        command = [sys.executable, "-P", "-c", _BUNDLED_GRAPHVIZ, format, engine, *sys.path]
        if dot := shutil.which("dot"):
            command = [dot, f"-T{format}", f"-K{engine}"]
        source = self.source
        if format == "png":  # sharp enough for a slide; on an SVG, dpi would crop the picture
            source = source.replace("{", "{ dpi=144;", 1)
        try:
            done = subprocess.run(
                command, input=source.encode(), capture_output=True, timeout=self.time_limit
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError(
                f"Graphviz needed over {self.time_limit} s for this picture: lower max_nodes"
            ) from None
        complaint = done.stderr.decode(errors="replace").strip()
        if f'Format: "{format}" not recognized' in complaint:
            raise ValueError(f"this Graphviz cannot write {format}: use {', '.join(IMAGE_FORMATS)}")
        if done.returncode or "Error:" in complaint:  # pygraphviz survives a malformed label
            raise RuntimeError(f"Graphviz failed: {complaint}")
        if "too large for cairo" in complaint:
            warnings.warn(
                f"the picture is too large for a {format.upper()}, so Graphviz shrank it: "
                "save it as SVG, or lower max_nodes",
                stacklevel=2,
            )
        return done.stdout.decode(encoding) if encoding else done.stdout

    def save(
        self, filename: FileName | None = None, directory: FileName | None = None, **options: Any
    ) -> str:
        """Write the format that the name ends in, such as .svg. With no ending, write DOT text."""
        if (ending := _ending(filename)) in ("dot", "gv", ""):
            name, folder = (x and os.path.expanduser(x) for x in (filename, directory))
            return str(super().save(name, directory=folder, **options))
        if ending not in graphviz.FORMATS:
            advice = "for a page, use player()" if "htm" in ending else "use .svg, .png or .pdf"
            raise ValueError(f"cannot write a picture as .{ending}: {advice}")
        return self.render(directory=directory, outfile=filename)

    def render(
        self,
        filename: FileName | None = None,
        directory: FileName | None = None,
        view: bool = False,
        cleanup: bool = False,
        format: str | None = None,
        *,
        outfile: FileName | None = None,
        raise_if_result_exists: bool = False,
        **options: Any,
    ) -> str:
        """Write the image and return its path. No DOT file is left behind, whatever `cleanup` is.

        The format is `format`, else the name's ending, else self.format.
        """
        name = os.fspath(outfile or filename or self.filename)
        ending = _ending(name)
        format = format or (ending if outfile or ending in IMAGE_FORMATS else self.format)
        if not outfile and ending != format:
            name += f".{format}"
        path = Path(directory or self.directory).expanduser() / Path(name).expanduser()
        if raise_if_result_exists and path.exists():
            raise graphviz.FileExistsError(f"output file exists: {str(path)!r}")
        image = self.pipe(format, **options)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(image)
        if view:
            graphviz.view(path)
        return str(path)


def _ending(filename: FileName | None) -> str:
    return Path(filename or "").suffix[1:].lower()


def blank_picture(**graph_attributes: str) -> Picture:
    text = {"fontname": FONT, "fontcolor": INK}
    return Picture(
        format="svg",
        graph_attr={"rankdir": "LR", "bgcolor": "white", "pad": "0.2", **text, **graph_attributes},
        node_attr=text,
        edge_attr=text,
    )
