"""The models and strategies that a project can choose from."""

import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from annotate_server.errors import InvalidInput
from annotate_server.learning import registry
from annotate_server.learning.estimates.measures import MEASURES


def listing() -> dict[str, Any]:
    return {
        "models": _described(registry.model_names(), registry.new_model),
        "strategies": _described(registry.strategy_names(), registry.new_strategy),
        "measures": list(MEASURES),
    }


def _described(names: Iterable[str], new: Callable[[str], object]) -> list[dict[str, str]]:
    found = []
    for name in names:
        with suppress(InvalidInput):  # a broken plug-in says why when it is chosen
            summary = (inspect.getdoc(new(name)) or "").partition("\n\n")[0]
            found.append({"name": name, "description": " ".join(summary.split())})
    return found
