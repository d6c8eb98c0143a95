"""One line of a stage's method table.

The tables name their functions instead of importing them, so that reading a config loads no
numerical library and a job loads only the method it runs.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any

from crosscohort.errors import InputError, listing, suggestion


@dataclass(frozen=True)
class Option:
    """A setting of one method. Its default is that of the function's keyword argument."""

    kind: Any
    description: str
    bounds: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Method:
    function: str  # module:name
    claim: str  # what a finding means, for the report
    procedure: str  # how it is computed, for the methods text
    options: Mapping[str, Option] = field(default_factory=dict)

    @property
    def module(self) -> str:
        return self.function.partition(":")[0]


@dataclass(frozen=True)
class Choice:
    """A method as a user picks it."""

    name: str
    options: dict[str, Any] = field(default_factory=dict)


class MethodTable(dict[str, Method]):
    def __missing__(self, name: str) -> Method:
        raise InputError(
            f'there is no method "{name}".{suggestion(name, self)} '
            f"Choose from: {listing(self, most=len(self))}."
        )

    def load(self, choice: Choice) -> Callable[..., Any]:
        """The chosen function, with its options filled in."""
        module, _, name = self[choice.name].function.partition(":")
        return partial(getattr(import_module(module), name), **choice.options)
