"""Just enough on top of llvmlite to write machine code in Python's own notation."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from llvmlite import binding, ir

from tinygrad_nn import ops
from tinygrad_nn.ops import Number, Op
from tinygrad_nn.ops.notation import Arithmetic

INT, FLOAT = ir.IntType(64), ir.DoubleType()
_ARITHMETIC = {ops.add: "add", ops.sub: "sub", ops.mul: "mul", ops.div: "div"}


class Register(Arithmetic):
    """An integer, a float, or a vector of either.

    Arithmetic on it writes an instruction.
    """

    __slots__ = ("code", "value")

    def __init__(self, code: "Code", value: Any) -> None:
        self.code, self.value = code, value

    @property
    def is_float(self) -> bool:
        return bool(getattr(self.value.type, "element", self.value.type) == FLOAT)

    def apply(self, op: Op, arguments: Sequence[Number]) -> Number:
        if op in _ARITHMETIC:
            kind = "f" if self.is_float else "s" if op is ops.div else ""
            return self.code.do(kind + _ARITHMETIC[op], *arguments)
        if op is ops.neg:
            return self.code.do("fneg", self)
        return self.code.intrinsic({ops.abs: "fabs", ops.sqrt: "sqrt"}[op], self)


class Cell:
    """A register that a loop can change."""

    def __init__(self, code: "Code", first: Register) -> None:
        with code.builder.goto_block(code.builder.function.entry_basic_block):
            self._code, self._place = code, code.builder.alloca(first.value.type)
        self.set(first)

    def get(self) -> Register:
        return Register(self._code, self._code.builder.load(self._place))

    def set(self, new: Register) -> None:
        self._code.builder.store(new.value, self._place)


class Code:
    """A module of functions over 64-bit integers and vectors of `lanes` floats."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        self.floats, self.ints = ir.VectorType(FLOAT, lanes), ir.VectorType(INT, lanes)
        self.module = ir.Module()
        self.builder: Any = None

    def define(self, name: str, count: int, body: Callable[..., Register]) -> None:
        """Write a function of `count` integers, whose result `body` returns."""
        function = ir.Function(self.module, ir.FunctionType(INT, [INT] * count), name)
        function.attributes.add("noinline")
        entry, start = function.append_basic_block(), function.append_basic_block()
        ir.IRBuilder(entry).branch(start)
        self.builder = ir.IRBuilder(start)
        self.builder.ret(body(self, *(Register(self, x) for x in function.args)).value)

    def call(self, name: str, *arguments: Number) -> Register:
        values = self._values(arguments, INT)
        return Register(self, self.builder.call(self.module.get_global(name), values))

    def constant(self, number: float, kind: Any = INT) -> Register:
        numbers = [number] * self.lanes if isinstance(kind, ir.VectorType) else number
        return Register(self, ir.Constant(kind, numbers))

    def _values(self, operands: Sequence[Number], kind: Any = None) -> list[Any]:
        """LLVM's values. Python's numbers become constants of the registers' type."""
        kind = kind or next(x.value.type for x in operands if isinstance(x, Register))
        return [
            (x if isinstance(x, Register) else self.constant(x, kind)).value
            for x in operands
        ]

    def do(self, instruction: str, *operands: Number) -> Register:
        return Register(
            self, getattr(self.builder, instruction)(*self._values(operands))
        )

    def convert(self, instruction: str, x: Register, kind: Any) -> Register:
        return Register(self, getattr(self.builder, instruction)(x.value, kind))

    def external(self, name: str, result: Any, *operands: Number) -> Register:
        values = self._values(operands)
        if name not in self.module.globals:
            ir.Function(
                self.module, ir.FunctionType(result, [x.type for x in values]), name
            )
        return Register(self, self.builder.call(self.module.get_global(name), values))

    def intrinsic(self, name: str, *operands: Number) -> Register:
        return self.external(f"llvm.{name}.v{self.lanes}f64", self.floats, *operands)

    def compare(self, a: Register, relation: str, b: Number) -> Register:
        instruction = (
            self.builder.fcmp_ordered if a.is_float else self.builder.icmp_signed
        )
        return Register(self, instruction(relation, *self._values([a, b])))

    def select(self, condition: Register, yes: Number, no: Number) -> Register:
        plain = not isinstance(yes, Register) and not isinstance(no, Register)
        values = self._values([yes, no], self.floats if plain else None)
        return Register(self, self.builder.select(condition.value, *values))

    def blend(self, mask: Register, yes: Register, no: Register) -> Register:
        """Select bit by bit.

        LLVM would store a select() by a masked move, which is slow on AMD.
        """
        mask, yes, no = (self.convert("bitcast", x, self.ints) for x in (mask, yes, no))
        changes = self.do("and_", mask, self.do("xor", yes, no))
        return self.convert("bitcast", self.do("xor", no, changes), self.floats)

    def smaller(self, a: Register, b: Number) -> Register:
        return self.select(self.compare(a, "<", b), a, b)

    def larger(self, a: Register, b: Number) -> Register:
        return self.select(self.compare(a, ">", b), a, b)

    # Vectors

    def first(self, vector: Register) -> Register:
        return Register(self, self.builder.extract_element(vector.value, INT(0)))

    def add_across(self, vectors: Sequence[Register]) -> Register:
        """One vector, whose lane i is the sum of the lanes of vectors[i]."""
        n, gap = self.lanes, 1
        while len(vectors) > 1:
            # Add lanes that are `gap` apart, and merge the vectors in pairs.
            near = [i + n * bool(i & gap) for i in range(n)]
            far = [i ^ gap for i in near]
            pairs = zip(vectors[::2], vectors[1::2], strict=True)
            vectors = [
                self.shuffle(a, b, near) + self.shuffle(a, b, far) for a, b in pairs
            ]
            gap *= 2
        return vectors[0]

    def transposed(self, square: Sequence[Register]) -> list[Register]:
        """Swap the corners of ever larger squares within it: 2 by 2, then 4 by 4."""
        n, rows = self.lanes, list(square)
        for gap in (1 << power for power in range(n.bit_length() - 1)):
            upper = [n + i - gap if i & gap else i for i in range(n)]
            for k in (k for k in range(n) if not k & gap):
                a, b = rows[k], rows[k + gap]
                rows[k] = self.shuffle(a, b, upper)
                rows[k + gap] = self.shuffle(a, b, [i + gap for i in upper])
        return rows

    def join(self, numbers: Sequence[Register]) -> Register:
        vector = ir.Constant(
            ir.VectorType(numbers[0].value.type, self.lanes), ir.Undefined
        )
        for i, number in enumerate(numbers):
            vector = self.builder.insert_element(vector, number.value, INT(i))
        return Register(self, vector)

    def shuffle(self, a: Register, b: Register, picks: Sequence[int]) -> Register:
        mask = ir.Constant(ir.VectorType(ir.IntType(32), self.lanes), list(picks))
        return Register(self, self.builder.shuffle_vector(a.value, b.value, mask))

    def spread(self, number: Register) -> Register:
        first = self.join([number])
        return self.shuffle(first, first, [0] * self.lanes)

    # Memory, as arrays of 8-byte words

    def _pointer(self, address: Register, index: Number, kind: Any) -> Any:
        words = self.builder.inttoptr(address.value, INT.as_pointer())
        word = self.builder.gep(words, self._values([index], INT))
        return self.builder.bitcast(word, kind.as_pointer())

    def load(self, address: Register, index: Number = 0, kind: Any = INT) -> Register:
        return Register(
            self, self.builder.load(self._pointer(address, index, kind), align=8)
        )

    def store(self, address: Register, index: Number, x: Register) -> None:
        self.builder.store(
            x.value, self._pointer(address, index, x.value.type), align=8
        )

    # Control

    @contextmanager
    def when(self, condition: Register) -> Iterator[None]:
        with self.builder.if_then(condition.value):
            yield

    @contextmanager
    def loop_while(self, condition: Callable[[], Register]) -> Iterator[None]:
        body, after = (
            self.builder.append_basic_block(),
            self.builder.append_basic_block(),
        )
        self.builder.cbranch(condition().value, body, after)
        self.builder.position_at_end(body)
        yield
        self.builder.cbranch(condition().value, body, after)
        self.builder.position_at_end(after)

    @contextmanager
    def loop(
        self, stop: Register, step: int = 1, at: Cell | None = None
    ) -> Iterator[Register]:
        """Count from 0, or on from `at`, while a whole step fits below `stop`."""
        counter = at or Cell(self, self.constant(0))
        with self.loop_while(lambda: self.compare(counter.get() + step, "<=", stop)):
            yield counter.get()
            counter.set(counter.get() + step)

    def switch(self, choice: Register, cases: Sequence[Callable[[], object]]) -> None:
        after = self.builder.append_basic_block()
        switch = self.builder.switch(choice.value, after)
        for number, case in enumerate(cases):
            block = self.builder.append_basic_block()
            switch.add_case(number, block)
            self.builder.position_at_end(block)
            case()
            self.builder.branch(after)
        self.builder.position_at_end(after)

    def compile(self, name: str) -> Any:
        """Optimise the module for this processor, and return one function of it."""
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        target = binding.Target.from_triple(
            binding.get_process_triple()
        ).create_target_machine(
            binding.get_host_cpu_name(),
            binding.get_host_cpu_features().flatten(),
            jit=True,
        )
        module = binding.parse_assembly(str(self.module))
        module.triple, module.data_layout = target.triple, str(target.target_data)
        module.verify()
        tuning = binding.create_pipeline_tuning_options(speed_level=1)
        tuning.loop_unrolling = tuning.loop_vectorization = False
        passes = binding.create_pass_builder(target, tuning)
        passes.getModulePassManager().run(module, passes)
        engine = binding.create_mcjit_compiler(module, target)
        engine.finalize_object()
        words = [ctypes.c_int64] * len(self.module.get_global(name).args)
        function: Any = ctypes.CFUNCTYPE(ctypes.c_int64, *words)(
            engine.get_function_address(name)
        )
        function.engine = engine  # which owns the code
        return function


def host_lanes() -> int:
    """The floats in one vector: 8 with AVX-512. LLVM splits 4 in two where it must."""
    return 8 if binding.get_host_cpu_features().get("avx512dq") else 4
