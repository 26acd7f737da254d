"""predict() in machine code."""

from functools import partial
from typing import Any

from ...compiler.machine.memory import Memory
from ...compiler.machine.run import Run, unmatched
from ...compiler.purity import Fingerprint
from ...compiler.source import Source
from ...module import Module
from ..data import Table
from .tables import lay_out


def predict(model: Module, table: Table) -> list[Any]:
    parameters = model.parameters() if isinstance(model, Module) else []
    samples = [(table[i], partial(lambda i: model(table[i]), i)) for i in (0, len(table) - 1)]
    source = Source(model, samples, parameters, parameters, Fingerprint(parameters, model=model))
    recording, program = source.compile(is_loss=False)
    source.record_again()
    memory = Memory(program, parameters, len(table))
    data = lay_out(memory, table)
    run = Run(memory, data, memory.tile_size)
    if not run.to_the_end():
        for i in run.batch():
            model(table[i])  # raises Python's own error
        unmatched()
    outputs = data[:, memory.first_output :][:, : len(recording.outputs)]
    return list((outputs if recording.is_list else outputs[:, 0]).tolist())
