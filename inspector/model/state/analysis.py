"""Which pass is shown, with which options, and its outcome."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from inspector.model.document import given_options
from inspector.model.events import EventEmitter, Observable
from inspector.model.queries.outcome import Outcome, analyse
from inspector.model.queries.pins import GivenSetting, MigratedOptions, PinTarget, migrate_options
from inspector.model.state.history import History
from inspector.model.worker.client import RequestSlot, WorkerClient
from inspector.model.worker.context import Run
from inspector.model.workspace.settings import LeftOutSetting, Setting, options_of, settings_of
from inspector.passes.findings import Options
from inspector.passes.job import PIN, RULE
from inspector.passes.registry import pass_named, passes, shared_options


class AnalysisState:
    """Runs passes in the worker, and keeps each pass's options and their undo history."""

    def __init__(self, client: WorkerClient) -> None:
        self.requested: Observable[Run | None] = Observable(None)
        """What was last asked for. It falls back to `shown` if that fails or is cancelled."""
        self.outcome: Observable[Outcome | None] = Observable(None)
        self.before: Run | None = None
        """The run that the one shown replaced, if they differ only in their options."""
        self.failed: Run | None = None
        """What was last asked for, if it failed, so that the user can correct it."""
        self.options: dict[str, Options] = {}
        """By pass, those that it last ran with, in the order of those runs."""
        self.left_out: Observable[list[LeftOutSetting]] = Observable([])
        """What stopped applying when the graph changed. It is tried again at the next change."""
        self.moved: EventEmitter[Mapping[Setting, Setting]] = EventEmitter()
        """These pins have followed their values to other names."""
        self.aborted: EventEmitter[None] = EventEmitter()
        """The requested run failed or was cancelled."""
        self.history: History[Run] = History()
        self._client = client
        self._request = RequestSlot(client, "Running the pass", on_abort=self._abort)
        self._identities: dict[str, str] = {}
        self._is_new_graph = False
        client.error.connect(self._on_error)

    @property
    def shown(self) -> Run | None:
        return self.outcome.value.run if self.outcome.value else None

    @property
    def all_options(self) -> dict[str, Options]:
        """By pass, with those that are left out and not yet forgotten."""
        settings = self._settings()
        names = dict.fromkeys(name for name, _ in settings)
        return {name: options_of(s for own, s in settings if own == name) for name in names}

    @property
    def pinned(self) -> dict[str, str]:
        """By name, the `identity` of each value that has a pin in any pass."""
        names = {setting.pinned_name for _, setting in self._settings()}
        return {name: known for name, known in self._identities.items() if name in names}

    # Another graph, or another version of this one.

    def forget(self) -> None:
        """Drop all options, since they name the values of another graph."""
        self.options, self._identities = {}, {}
        self.history = History()
        self.left_out.set([])

    def restart(self, run: Run | None) -> None:
        """Run on a new graph. The present outcome is dropped even if `run` fails."""
        self._is_new_graph = True
        self.run(run)

    def migrate_options(self) -> None:
        """Run again on a reloaded graph, with the options that still apply."""
        self._migrate(self.requested.value, self.all_options, self.pinned)

    def restore(
        self, pass_name: str | None, options: Mapping[str, Options], pinned: Mapping[str, str]
    ) -> None:
        """Restart with a stored pass, if there is still such a pass, and stored options."""
        run = Run(pass_name, {}) if pass_name and pass_name in passes() else None
        self._migrate(run, options, pinned)

    def _migrate(
        self, run: Run | None, options: Mapping[str, Options], pinned: Mapping[str, str]
    ) -> None:
        """Restart with options, by pass, that were given for some version of this graph.

        Those of them that still apply take the place of the run's own.
        """
        self._is_new_graph = True
        self._request.send(partial(self._resume, run), migrate_options, options, pinned)

    def _resume(self, run: Run | None, migrated: MigratedOptions) -> None:
        if migrated.options != {name: given for name, given in self.options.items() if given}:
            self.history = History()
        self.options, self._identities = migrated.options, migrated.pinned
        self.moved.emit(migrated.moved)
        self.left_out.set(migrated.left_out)
        self.restart(run and run._replace(options=self.options.get(run.pass_name, {})))

    def _settings(self) -> list[tuple[str, Setting]]:
        """Each setting with its pass. Left-out ones are first, so that newer ones override them."""
        waiting = [(item.pass_name, item.setting) for item in self.left_out.value]
        return waiting + [(n, s) for n, given in self.options.items() for s in settings_of(given)]

    # The user's choices.

    def choose(self, pass_name: str | None) -> None:
        """Run a pass with the options that it last had, or with None show the plain graph."""
        if pass_name is None:
            self.run(None)
            return
        options = dict(self._options_for(pass_name))
        if self.shown:
            options[RULE.name] = self.shown.options.get(RULE.name)  # It holds for every pass.
        self.run(Run(pass_name, options))

    def change(self, options: Options) -> None:
        """Run the pass again with these options merged over its present ones."""
        if run := self.requested.value:
            self.run(run._replace(options={**run.options, **options}))

    def pin_on(self, value: int) -> GivenSetting | None:
        given = self.outcome.value.given if self.outcome.value else ()
        return next((g for g in reversed(given) if g.place and g.place.value == value), None)

    def pin(self, target: PinTarget, fact: str) -> None:
        """Pin a value, replacing any pin that it has."""
        present = self.pin_on(target.value)
        names = {target.name, present and present.setting.pinned_name}
        if run := self.requested.value:
            others = [s for s in settings_of(run.options) if s.pinned_name not in names - {None}]
            pin = Setting(PIN.name, (f"{target.name}={fact}",))
            self.run(run._replace(options=options_of([*others, pin])))

    def remove(self, setting: Setting) -> None:
        if run := self.requested.value:
            others = (s for s in settings_of(run.options) if s != setting)
            self.run(run._replace(options=options_of(others)))

    def revert_options(self) -> None:
        if self.before:
            self.run(self.before)

    def show_at_batch_size(self, size: int | str | None) -> None:
        if run := self.requested.value:
            self.run(run._replace(batch_size=size))

    def reset_options(self) -> None:
        if run := self.requested.value:
            self.run(Run(run.pass_name, {}))

    def step(self, step: int) -> None:
        """Undo (-1) or redo (1) a choice of pass or options."""
        if run := self.history.move(step):
            self.run(run)

    def run(self, run: Run | None) -> None:
        if self._client.worker:
            self._client.error.set(None)
        self.failed = None
        if run is None:
            self._request.cancel()
            self._finish(None)
            return
        run = run._replace(options=given_options(run.options))
        self.requested.set(run)
        self._request.send(self._finish, analyse, run)

    def _finish(self, outcome: Outcome | None) -> None:
        old, new = None if self._is_new_graph else self.shown, outcome.run if outcome else None
        if not (old and new and _is_what_if(old, new)):
            self.before = None
        elif old.analysed_options != new.analysed_options:
            self.before = old
        self._is_new_graph = False
        if outcome:
            self.options.pop(outcome.run.pass_name, None)
            self.options[outcome.run.pass_name] = outcome.run.options
            self.history.record(outcome.run)
            pins = ((given.setting.pinned_name, given.identity) for given in outcome.given)
            self._identities |= {name: known for name, known in pins if name and known}
            self._supersede_left_out(outcome.run)
        self.requested.set(new)
        self.outcome.set(outcome)

    def _options_for(self, pass_name: str) -> Options:
        """What a pass last ran with, but for the options it shares with one that ran since."""
        shared, options = shared_options(pass_name), {}
        for name, given in self.options.items():
            if name == pass_name:
                options = dict(given)
            elif name in shared:
                options |= {option: given.get(option) for option in shared[name]}
        return options

    def _supersede_left_out(self, run: Run) -> None:
        """Forget the left-out pins whose names have been pinned again."""
        fresh = {(run.pass_name, s.pinned_name) for s in settings_of(run.options) if s.pinned_name}
        items = self.left_out.value
        self.left_out.set([i for i in items if (i.pass_name, i.setting.pinned_name) not in fresh])

    def _on_error(self, error: str | None) -> None:
        """Forget the failed run, since editing its options would not fix a later error."""
        if error:
            self.failed = None

    def _abort(self) -> None:
        self.failed = self.requested.value if self._client.error.value else None
        if self._is_new_graph:
            self._finish(None)
        else:
            self.requested.set(self.shown)
        self.aborted.emit(None)


def _is_what_if(old: Run, new: Run) -> bool:
    return old.options != new.options and _comparison_key(old) == _comparison_key(new)


def _comparison_key(run: Run) -> tuple[object, ...]:
    """What two runs must share for the second to be a what-if of the first.

    Facts can be compared only under the same choices, such as a policy. Running the graph changes
    no fact, and "nothing differs" would seem to be its result.
    """
    options = [o for o in pass_named(run.pass_name).options if not o.is_for_display]
    choices = (run.options.get(o.name, o.choices[0]) for o in options if o.kind == "choice")
    return run.pass_name, *choices, any(run.options.get(o.name) for o in options if o.runs_graph)
