"""The files to measure on, by name: taken from a folder that has them, or else made."""

from __future__ import annotations

import lzma
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.generators import hlo, mlir, onnx_model, torch_archive
from benchmarks.generators.transformer import Transformer
from benchmarks.measuring import in_subprocess

SIZES = {"1k": 1_000, "10k": 10_000, "100k": 100_000}


def _hlo(ops: int, fault: str = "") -> bytes:
    return hlo.text(Transformer(ops, fault))


def _proto(ops: int) -> bytes:
    return hlo.proto(Transformer(ops))


def _mlir(ops: int, sharded: bool = False, fault: str = "", as_calls: bool = False) -> bytes:
    return mlir.stablehlo(Transformer(ops, fault, as_calls), sharded)


_AT_EVERY_SIZE: dict[str, Callable[[int], bytes]] = {
    "infer_{}.hlo": _hlo,
    "infer_{}.pb": _proto,
    "infer_{}.mlir": _mlir,
    "calls_{}.mlir": partial(_mlir, as_calls=True),
    "sharded_{}.mlir": partial(_mlir, sharded=True),
    "faulty_{}.hlo": partial(_hlo, fault="batch"),
    "missharded_{}.mlir": partial(_mlir, sharded=True, fault="sharding"),
    "restore_{}.mlir": mlir.restore,
}
RECIPES: dict[str, Callable[[], bytes]] = {
    "50_mb.hlo": partial(_hlo, 280_000),
    "infer_1m.hlo": partial(_hlo, 1_000_000),
    "light.onnx": partial(onnx_model.perceptron, 4),
    "heavy.onnx": partial(onnx_model.perceptron, 400),
    "light.pt2": partial(torch_archive.perceptron, 4),
    "heavy.pt2": partial(torch_archive.perceptron, 400),
    **{
        pattern.format(size): partial(make, count)
        for pattern, make in _AT_EVERY_SIZE.items()
        for size, count in SIZES.items()
    },
}


class Graphs:
    """The graph files by name. Each is made or unpacked when it is first asked for."""

    def __init__(self, given: Path | None, scratch: Path) -> None:
        self.scratch = scratch
        self._given = given

    def has(self, name: str) -> bool:
        return name in RECIPES or self._find(name) is not None

    def __getitem__(self, name: str) -> Path:
        found = self._find(name)
        if found and found.name == name:
            return found
        return self.made(name, partial(_unpacked, found) if found else RECIPES[name])

    def made(self, name: str, make: Callable[[], str | bytes]) -> Path:
        """It is made in another process, since a child inherits this one's peak memory."""
        if not (path := self.scratch / name).exists():
            in_subprocess(_write, path, make)
        return path

    def renumbered(self, name: str) -> Path:
        return self.made(f"renumbered_{name}", partial(_renumbered, self[name]))

    def _find(self, name: str) -> Path | None:
        paths = [self._given / name, self._given / f"{name}.xz"] if self._given else []
        return next(filter(Path.exists, paths), None)


def _unpacked(path: Path) -> bytes:
    return lzma.decompress(path.read_bytes())


def _renumbered(path: Path) -> bytes:
    return hlo.renumbered(path.read_bytes())


def _write(path: Path, make: Callable[[], str | bytes]) -> None:
    content = make()
    path.write_bytes(content.encode() if isinstance(content, str) else content)
