"""The pictures' colours, and users' text made safe for Graphviz's labels."""

import html

from tinygrad_nn.tools.formatting import printable

# Blue and vermilion stay distinct under every common form of colour blindness.
POSITIVE, NEGATIVE, NEUTRAL = "#0072b2", "#d55e00", "#9aa3ad"
INK, FAINT_INK = "#1c2430", "#56616e"
LEAF = {"style": "filled", "fillcolor": "#fff6dc", "color": "#c9a338"}
RESULT = {"style": "filled,rounded", "fillcolor": "#f1f5fa", "color": "#7f90a6"}
ACTIVE, ACTIVE_FILL = "#7b3fc4", "#efe4fc"
MARKED = "#c4122f"
MARKED_STEP = {"color": MARKED, "fillcolor": "#fde8eb", "penwidth": "2.6"}
FONT = "Helvetica,Arial,sans-serif"


def escape(text: object, tooltip: bool = False) -> str:
    """Make any text safe in an HTML-like label, or in a tooltip.

    A tooltip's \\ is unescaped twice.
    """
    # Graphviz 2.43 drops a lone ].
    escaped = html.escape(printable(text)).replace("]", "&#93;")
    return escaped.replace("\\", "\\" * (4 if tooltip else 2))


def styled(
    text: object, colour: str = INK, size: float = 12, bold: bool = False
) -> str:
    """One run of plain text for an HTML-like label."""
    inner = escape(text) or " "  # Graphviz refuses an empty element
    inner = f"<b>{inner}</b>" if bold else inner
    return f'<font color="{colour}" point-size="{size}">{inner}</font>'


def stacked(*rows: str, width: float = 0) -> str:
    """An HTML-like label of centred rows, without the empty ones.

    It is at least `width` points wide.
    """
    cells = "".join(
        f'<tr><td width="{width:.0f}">{row}</td></tr>' for row in rows if row
    )
    return f'<<table border="0" cellspacing="0" cellpadding="1">{cells}</table>>'


def sign_colour(x: float) -> str:
    return POSITIVE if x > 0 else NEGATIVE if x < 0 else NEUTRAL


def key_line(signed: str, *remarks: str) -> str:
    """The key under a picture whose edges show a `signed`'s sign and size, if any."""
    signs = [(f"positive {signed}", POSITIVE), (f"negative {signed}", NEGATIVE)]
    wider = (
        "wider is larger, on a log scale" if signed == "gradient" else "wider is larger"
    )
    entries = [*signs, (wider, FAINT_INK)] if signed else []
    entries += [(remark, FAINT_INK) for remark in remarks]
    return styled("   |   ", NEUTRAL, 11).join(
        styled(text, ink, 11) for text, ink in entries
    )
