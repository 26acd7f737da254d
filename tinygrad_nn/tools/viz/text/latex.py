"""Write the same formulas as LaTeX, for pdflatex with amsmath and Jupyter's MathJax."""

import math
import re
import unicodedata

from tinygrad_nn.ops import Number
from tinygrad_nn.tools.formatting import printable
from tinygrad_nn.tools.viz.graph.writing import ATOM, PRODUCT, SIGNED, Writer

_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
_ACCENTED = "àáâäçèéêëíîïñóôöùúûüßÄÉÖÜ"
_SIGNS = {sign: f"\\{sign}" for sign in "%_#&${} "}
_SIGNS |= {
    "\\": r"\backslash{}",
    "^": r"\wedge{}",
    "~": r"\sim{}",
    "-": r"\text{-}",
    "′": "{'}",
    "'": "{'}",
}
_DOCUMENT = r"""\documentclass{article}
\usepackage{amsmath}
\usepackage[margin=2cm]{geometry}
\allowdisplaybreaks
\begin{document}
%s
\end{document}
"""


class Latex(str):
    """Displayed equations, to paste into a document. A notebook typesets them."""

    def _repr_latex_(self) -> str:
        return str(self)

    @property
    def document(self) -> str:
        return _DOCUMENT % self


class LatexWriter(Writer):
    BRACKETS, TIMES, MINUS, GAP = r"\left({}\right)", r" \cdot ", "-", r"\dots"
    STEP, EQUAL, INDEX = r"\left[{} > 0\right]", r"\left[{} = {}\right]", "{}_{{{}}}"
    GRADIENT, USE = r"{}.\mathrm{{grad}}", r"{}\,[\text{{use {}}}]"
    PARTIAL = r"\frac{{\partial {}}}{{\partial {}}}"
    INDENT = r"\quad "
    NAMED = (math.e, "e"), (math.pi, r"\pi")

    def name(self, name: str) -> str:
        """w1, w_1 and w₁ all get a subscript. Any other label stays as it was typed."""
        if found := re.fullmatch(
            r"([^\W\d_])(?:_([^\W_]+)|([0-9]*))", unicodedata.normalize("NFKC", name)
        ):
            letter, below = _escaped(found[1]), _escaped(found[2] or found[3])
            return f"{{{letter}_{{{below}}}}}" if below else f"{{{letter}}}"
        return rf"\mathrm{{{_escaped(super().name(name))}}}"

    def function(self, name: str) -> str:
        return rf"\mathrm{{{_escaped(printable(name))}}}"

    def numeral(self, text: str) -> tuple[str, int]:
        digits, _, exponent = text.partition("e")
        written = rf"{digits} \cdot 10^{{{int(exponent)}}}" if exponent else digits
        return written, SIGNED if text.startswith(
            "-"
        ) else PRODUCT if exponent else ATOM

    def fraction(self, top: Number, bottom: Number) -> tuple[str, int]:
        return rf"\frac{{{self.write(top)}}}{{{self.write(bottom)}}}", PRODUCT

    def power(self, base: Number, exponent: Number) -> str:
        return f"{{{self.write(base, ATOM)}}}^{{{self.write(exponent)}}}"


def _escaped(text: str) -> str:
    return "".join(map(_character, text))


def _character(c: str) -> str:
    if c in _GREEK:
        word = unicodedata.name(c).split()[-1].lower().replace("lamda", "lambda")
        return f"{{\\{word.title() if c.isupper() else word}}}"
    if c in _ACCENTED:
        return rf"\text{{{c}}}"
    return _SIGNS.get(
        c, c if c.isascii() else rf"\langle\text{{U+{ord(c):04X}}}\rangle "
    )
