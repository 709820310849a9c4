"""[anatomy]: the lumen, gates and targets."""

from surgeme.core.settings.section import Section


class AnatomySettings(Section):
    pass
