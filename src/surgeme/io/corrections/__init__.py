"""Manual work, kept in a folder of its own and laid over the study whenever that is read."""

from surgeme.core.study import Study

FOLDER = "surgeme-corrections"
DATABASE = "corrections.sqlite"


def applied(study: Study) -> Study:
    """The study with its trials' cells, files and settings as a person corrected them."""
    if not (study.folder / FOLDER / DATABASE).exists():
        return study
    from surgeme.io.corrections.editor import Editor

    editor = Editor(study)
    return editor.overlay.study(editor.store.read()[1])
