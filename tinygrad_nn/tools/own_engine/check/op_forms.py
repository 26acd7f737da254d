"""The ops that a Value class may have, each as a program writes it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Form:
    """One way to use a method: `a * b` and `a * 3.0` are two forms of `__mul__`."""

    method: str
    template: str
    # How our engine may write it, if not in the same way.
    meanings: tuple[str, ...] = ()
    is_common: bool = True  # worth a mention when a class lacks it

    def write(self, a: str = "a", b: str = "b") -> str:
        return self.template.format(a=a, b=b)

    @property
    def lines(self) -> tuple[str, ...]:
        return (f"y = {self.write()}",)

    @property
    def operands(self) -> str:
        return "ab" if "{b}" in self.template else "a"


def _operator(name: str, sign: str) -> list[Form]:
    return [
        Form(f"__{name}__", f"{{a}} {sign} {{b}}"),
        Form(f"__{name}__", f"{{a}} {sign} 4"),
        Form(f"__r{name}__", f"5 {sign} {{a}}"),
    ]


_COMMON = "exp log tanh relu sigmoid"
_RARER = (
    "sqrt sin cos tan asin acos atan sinh cosh log2 log10 log1p expm1 softplus silu"
)
_GELU_BY_TANH = "{a} / 2 * (1 + (0.7978845608 * ({a} + 0.044715 * {a} ** 3)).tanh())"
_GELU_BY_SIGMOID = "{a} * (1.702 * {a}).sigmoid()"

FORMS = [
    *_operator("add", "+"),
    *_operator("mul", "*"),
    *_operator("sub", "-"),
    *_operator("truediv", "/"),
    *_operator("pow", "**"),
    Form("__pow__", "{a} ** -1"),
    Form("__pow__", "{a} ** 0.5"),
    Form("__neg__", "-{a}"),
    *[Form(name, f"{{a}}.{name}()") for name in _COMMON.split()],
    *[Form(name, f"{{a}}.{name}()", is_common=False) for name in _RARER.split()],
    Form("__abs__", "abs({a})", is_common=False),
    Form("abs", "{a}.abs()", ("abs({a})",), is_common=False),
    Form(
        "gelu",
        "{a}.gelu()",
        ("{a}.gelu()", _GELU_BY_TANH, _GELU_BY_SIGMOID),
        is_common=False,
    ),
    # Each class picks its own k, the factor on the negative side.
    Form("leaky_relu", "{a}.leaky_relu()", ("{a}.leaky_relu({k})",), is_common=False),
    Form(
        "elu",
        "{a}.elu()",
        ("{a}.relu() + {k} * (-(-{a}).relu()).expm1()",),
        is_common=False,
    ),
]
# At 0 these have a kink, where any choice is right, or their usual rule takes log(0).
NOT_AT_ZERO = {"relu", "leaky_relu", "elu", "abs", "__abs__", "__pow__"}
