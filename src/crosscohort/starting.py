"""Make a process start sooner."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import util


@contextmanager
def lasting_objects() -> Iterator[None]:
    """Imports leave no garbage, so the search for it is put off, and skips what they made."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def load_when_used(package: str, name: str) -> None:
    spec = util.find_spec(f"{package}.{name}")
    if spec and spec.loader and spec.name not in sys.modules:
        spec.loader = util.LazyLoader(spec.loader)
        module = sys.modules[spec.name] = util.module_from_spec(spec)
        spec.loader.exec_module(module)
        setattr(sys.modules[package], name, module)
