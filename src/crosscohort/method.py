"""One line of a stage's method table.

The tables name their functions instead of importing them, so that reading a config loads no
numerical library and a job loads only the method it runs.
"""

import zlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from typing import Any, Literal

from crosscohort.errors import InputError, listing, suggestion

SIGNED = ("two-class", "continuous", "survival")
OUTCOMES = (*SIGNED, "multi-class", "time-course")
FEATURES = ("pair", "ratio", "batch", "covariates", "surrogates", "subject", "confounders")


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
    outcomes: tuple[str, ...] = OUTCOMES
    allows: tuple[str, ...] = FEATURES  # the parts of a design that it can honour
    is_random: bool = False  # then the function takes `rng`
    # For combinations: in how many studies a finding changes, and what is needed of each.
    finds: str = ""
    needs: Literal["effect", "p", "list", "matrix"] = "p"

    @property
    def is_directional(self) -> bool:
        """Whether by default it tells up from down."""
        return "one_sided" in self.options or set(self.outcomes) <= set(SIGNED)

    @property
    def module(self) -> str:
        return self.function.partition(":")[0]


@dataclass(frozen=True)
class Choice:
    """A method as a user picks it."""

    name: str
    options: dict[str, Any] = field(default_factory=dict)
    seed: int = 1

    def without(self, option: str) -> "Choice":
        return replace(self, options={k: v for k, v in self.options.items() if k != option})


class MethodTable(dict[str, Method]):
    def __missing__(self, name: str) -> Method:
        raise InputError(
            f'there is no method "{name}".{suggestion(name, self)} '
            f"Choose from: {listing(self, most=len(self))}."
        )

    def check(self, choice: Choice, outcome: str, features: Collection[str] = ()) -> None:
        """Refuse a method that does not suit the outcome or the design, naming those that do."""
        method = self[choice.name]
        if unknown := [key for key in choice.options if key not in method.options]:
            raise InputError(
                f"{choice.name} has no option `{unknown[0]}`. "
                f"Its options are: {listing(method.options) or 'none'}."
            )
        unmet = [f"`{feature}`" for feature in features if feature not in method.allows]
        if outcome in method.outcomes and not unmet:
            return
        suited = [
            name
            for name, other in self.items()
            if outcome in other.outcomes and set(features) <= set(other.allows)
        ]
        fault = f"a {outcome} outcome" if outcome not in method.outcomes else listing(unmet)
        fix = (
            f"These do: {listing(suited, len(suited))}." if suited else "No method does; remove it."
        )
        raise InputError(f"{choice.name} does not suit {fault}. {fix}")

    def load(self, choice: Choice, subject: str = "") -> Callable[..., Any]:
        """The chosen function with its options. Random draws depend on the seed and `subject`."""
        module, _, name = self[choice.name].function.partition(":")
        options = dict(choice.options)
        if self[choice.name].is_random:
            options["rng"] = generator(choice.seed, subject)
        return partial(getattr(import_module(module), name), **options)


def generator(seed: int, subject: str) -> Any:
    """A stream of its own for each subject, so that no result depends on the order of jobs."""
    return import_module("numpy.random").default_rng([seed, zlib.crc32(subject.encode())])


def adjusted_for(*features: str) -> tuple[str, ...]:
    return ("batch", "covariates", "surrogates", *features)
