"""Open what earlier releases pickled. Nothing here is needed to understand the rest.

A pickle names each class and function by its module. Where one has moved since, this
file leads pickle to its present place.
"""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# All that a model could hold: its labels, a function of ours, or what such a function
# gave. Each module of a release maps to where its contents are now.
MOVED_MODULES = {
    "checking.engines.check": "tools.own_engine.check.check_engine",
    "checking.engines.findings": "tools.own_engine.check.findings",
    "checking.gradients": "tools.checking.gradcheck",
    "checking.report": "tools.checking.report",
    "interactive.playground": "tools.live.playground.playground",
    "interactive.sliders": "tools.live.sliders.sliders",
    "job": "tools.training.fit_trainer",
    "methods": "value.methods",
    "module": "nn.module",
    "number_like": "value.number_like",
    "parts": "value.parts",
    "testing.expression": "tools.checking.properties.expression",
    "testing.properties": "tools.checking.properties.assert_gradients",
    "testing.tally": "tools.checking.properties.tally",
    "tracing.source": "tools.track_source",
    "training.diagnosis": "tools.training.diagnosis",
    "training.fitting": "tools.training.fitting",
    "training.trainer": "tools.training.fit_trainer",
    "viz.exercises": "tools.viz.exercises",
    "viz.pictures.draw": "tools.viz.pictures.draw",
    "viz.pictures.draw_network": "tools.viz.pictures.draw_network",
    "viz.pictures.plots": "tools.viz.pictures.plots",
    "viz.pictures.rendering": "tools.viz.pictures.rendering",
    "viz.player": "tools.viz.player",
    "viz.text.explanation": "tools.viz.text.explanation",
    "viz.text.latex": "tools.viz.text.latex",
}

# What has also changed its name: the module of the release, and the name in it.
RENAMED = {
    "methods": {"Methods": "MoreOps"},
    "module": {
        "_PathLabel": "PathLabel",
        "_path_label": "PathLabel",
        "_in_the_order_of_training": "with_row_by_name",
    },
}


def migrate_value_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """Give a Value's pickled fields as they are today, whichever release wrote them."""
    fields = {"serial": 0, "part": None} | fields
    fields.pop("has_constants", None)
    if "_number" in fields:
        fields["_data"] = fields.pop("_number")
    return fields


class MovedModuleImporter:
    """Imports a module that has moved. Python asks it only for one it cannot find."""

    def find_spec(self, name: str, *where: object) -> ModuleSpec | None:
        """Give a spec for a moved module, or for a package that held one."""
        for old_name in MOVED_MODULES:
            if f"tinygrad_nn.{old_name}.".startswith(f"{name}."):
                return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Give nothing, so that Python makes an ordinary empty module."""

    def exec_module(self, module: ModuleType) -> None:
        """Fill `module` with the contents of the one that has taken its place."""
        old_name = module.__name__.removeprefix("tinygrad_nn.")
        if old_name not in MOVED_MODULES:
            return  # it is a package that held one
        new_module = import_module(f"tinygrad_nn.{MOVED_MODULES[old_name]}")
        for name, thing in vars(new_module).items():
            vars(module).setdefault(name, thing)
        for name, new_name in RENAMED.get(old_name, {}).items():
            setattr(module, name, getattr(new_module, new_name))
