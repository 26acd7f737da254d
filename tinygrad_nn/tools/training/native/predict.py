"""predict() in machine code."""

from functools import partial
from typing import Any

from tinygrad_nn.nn.module import Module
from tinygrad_nn.tools.training.data import Table
from tinygrad_nn.tools.training.native.compiler.machine.memory import Memory
from tinygrad_nn.tools.training.native.compiler.machine.run import MachineRun, unmatched
from tinygrad_nn.tools.training.native.compiler.row_compiler import RowCompiler, Sample
from tinygrad_nn.tools.training.native.tables import lay_out


def predict(model: Module, table: Table) -> list[Any]:
    parameters = model.parameters() if isinstance(model, Module) else []
    samples = [
        Sample(table[i], partial(lambda i: model(table[i]), i))
        for i in (0, len(table) - 1)
    ]
    compiler = RowCompiler(model, code=[model], is_loss=False)
    program = compiler.compile(parameters, *samples)
    memory = Memory(program, parameters, len(table))
    data = lay_out(memory, table)
    run = MachineRun(memory, data, memory.tile_size)
    if not run.to_the_end():
        for i in run.batch():
            model(table[i])  # raises Python's own error
        unmatched()
    outputs = data[:, memory.first_output :][:, : len(compiler.recording.outputs)]
    return list((outputs if compiler.recording.is_list else outputs[:, 0]).tolist())
