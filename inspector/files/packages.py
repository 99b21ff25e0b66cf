"""Finds the modules of our own packages, so that adding one needs no edit elsewhere."""

from __future__ import annotations

import pkgutil
from functools import cache
from importlib import import_module


@cache
def import_modules(package: str) -> None:
    """Import every module of a package, for the definitions or table entries that it adds."""
    for module in pkgutil.iter_modules(import_module(package).__path__):
        import_module(f"{package}.{module.name}")


def subpackages(package: str) -> list[str]:
    """The full names of the packages directly inside one. None of them is imported."""
    found = pkgutil.iter_modules(import_module(package).__path__)
    return [f"{package}.{module.name}" for module in found if module.ispkg]
