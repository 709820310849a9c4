"""The study at one revision of its manual work."""

from collections.abc import Mapping
from functools import cached_property

import xxhash

from surgeme.core.errors import InputError
from surgeme.core.study import Study, Trial
from surgeme.io.corrections.editor import Editor


def trial_id(name: str) -> str:
    """Stands for a trial in addresses. It shows no name, and sorting by it shuffles the trials."""
    return xxhash.xxh3_64_hexdigest(name.encode(errors="replace"))


class Snapshot:
    """`stamp` tells one version of the study's own sheet and settings from another."""

    def __init__(self, editor: Editor, stamp: object) -> None:
        self.editor, self.stamp = editor, stamp
        self.revision, self._marks = editor.store.read()
        #: By id, with those that are left out.
        self.trials = {trial_id(t.name): t for t in editor.overlay.trials(self._marks)}

    @cached_property
    def study(self) -> Study:
        """As every command sees it."""
        return self.editor.overlay.study(self._marks)

    def trial(self, id: str) -> Trial:
        if id not in self.trials:
            raise InputError("The study no longer has this trial. Go back to its list.")
        return self.trials[id]

    def marks(self, trial: Trial) -> Mapping[str, str]:
        return self._marks.get(trial.name, {})

    def left_out(self, trial: Trial) -> bool:
        return self.marks(trial).get("left_out") == "true"
