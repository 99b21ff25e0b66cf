"""Options as single settings, and their migration to a graph that has changed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from inspector.errors import OptionError
from inspector.graph.names import Names
from inspector.model.document import Document, given_options
from inspector.passes.findings import Options, OptionValue
from inspector.passes.job import COMMON_OPTIONS, PIN
from inspector.passes.registry import pass_named
from inspector.progress import Progress, silent


class Setting(NamedTuple):
    """One option, or one item of a repeatable one."""

    option: str
    value: OptionValue
    """An item is a tuple of one."""

    @property
    def pinned_name(self) -> str | None:
        """The name of its value, if it is a pin."""
        if self.option == PIN.name and isinstance(self.value, tuple):
            return split_pin(self.value[0])[0]
        return None

    @property
    def arguments(self) -> list[str]:
        """The setting as command-line arguments."""
        value = self.value[0] if isinstance(self.value, tuple) else self.value
        return [f"--{self.option}"] if value is True else [f"--{self.option}", str(value)]

    def __str__(self) -> str:
        return " ".join(self.arguments)


class LeftOutSetting(NamedTuple):
    """A setting that no longer applies to the graph, and why."""

    pass_name: str
    setting: Setting
    reason: str

    def __str__(self) -> str:
        return f"`{self.setting}` no longer applies and is ignored: {self.reason}"


def settings_of(options: Options) -> list[Setting]:
    """Split options into settings. Pins come last, since their meaning depends on the rest."""
    found = []
    for name, value in sorted(given_options(options).items(), key=lambda o: o[0] == PIN.name):
        if isinstance(value, tuple):
            found += [Setting(name, (item,)) for item in value]
        else:
            found.append(Setting(name, value))
    return found


def options_of(settings: Iterable[Setting]) -> Options:
    options: dict[str, OptionValue] = {}
    for name, value in dict.fromkeys(settings):
        earlier = options.get(name)
        if isinstance(earlier, tuple) and isinstance(value, tuple):
            options[name] = earlier + value
        else:
            options[name] = value
    return options


def split_pin(text: str) -> tuple[str, str]:
    """The value's name, and the fact."""
    name, _, fact = text.partition("=")
    return name.strip(), fact.strip()


def identity(document: Document, value: int) -> str:
    """A key by which a value is recognised after an exporter has renumbered the names."""
    op = document.graph.op_of(value)
    return f"{op.opcode} {op.origin.name or document.graph.types[value]}"


def find_or_none(names: Names, name: str) -> int | None:
    try:
        return names.find(name)
    except OptionError:
        return None


class OptionMigrator:
    """Finds which options still apply to a document, and moves pins to renamed values."""

    def __init__(
        self, document: Document, pinned: Mapping[str, str], progress: Progress = silent
    ) -> None:
        """`pinned` has the `identity` that each pinned name had."""
        self.left_out: list[LeftOutSetting] = []
        self.pinned = dict(pinned)
        """The same, with the names that values have now."""
        self.moved: dict[Setting, Setting] = {}
        """What became of each pin whose value has another name."""
        self._document = document
        self._known = pinned
        self._progress = progress

    def migrate(self, pass_name: str, options: Options) -> Options:
        """The options that the pass still takes. The others are added to `left_out`."""
        kept: list[Setting] = []
        # Halving finds a few bad settings among many in a few runs, of which most stop at once.
        pending = [list(self._renamed(pass_name, settings_of(options)))]
        while pending and (trial := pending.pop()):
            try:
                self._document.run(pass_name, options_of(kept + trial), self._progress)
                kept += trial
            except OptionError as error:
                if half := len(trial) // 2:
                    pending += [trial[half:], trial[:half]]
                else:
                    self.left_out.append(LeftOutSetting(pass_name, trial[0], str(error)))
        return options_of(kept)

    def _renamed(self, pass_name: str, settings: list[Setting]) -> Iterator[Setting]:
        for setting in settings:
            try:
                _check_declared(pass_name, setting)
                yield self._repinned(setting) if setting.pinned_name else setting
            except OptionError as error:
                self.left_out.append(LeftOutSetting(pass_name, setting, str(error)))

    def _repinned(self, setting: Setting) -> Setting:
        """The pin under its value's present name, found by the value's `identity`."""
        assert isinstance(setting.value, tuple)
        document, (name, fact) = self._document, split_pin(setting.value[0])
        wanted, named = self._known.get(name), find_or_none(document.names, name)
        if named is not None and wanted in (None, identity(document, named)):
            self.pinned[name] = identity(document, named)
            return setting
        if wanted is None:
            return setting
        alike = [v for v in range(len(document.graph.types)) if identity(document, v) == wanted]
        if len(alike) != 1:
            now = f"{len(alike):,} ops that match it" if alike else "no such op"
            raise OptionError(f"it was on `{wanted}`, and the graph now has {now}.")
        name = document.names.unique(alike[0])
        self.pinned[name] = wanted
        self.moved[setting] = Setting(PIN.name, (f"{name}={fact}",))
        return self.moved[setting]


def _check_declared(pass_name: str, setting: Setting) -> None:
    declared = {o.name: o for o in (*pass_named(pass_name).options, *COMMON_OPTIONS)}
    if setting.option not in declared:
        raise OptionError(f"the {pass_name} pass has no such option.")
    if (declared[setting.option].kind == "texts") != isinstance(setting.value, tuple):
        raise OptionError("its value is of the wrong kind.")


def merge_options(stored: Options, given: Options) -> Options:
    """Add given pins and rules to the stored ones. Any other given option replaces the stored."""
    added = {option.name for option in COMMON_OPTIONS}
    given = given_options(given)
    kept = {name: value for name, value in stored.items() if name in added or name not in given}
    return options_of([*settings_of(kept), *settings_of(given)])
