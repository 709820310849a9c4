"""[pose]: the tip and the reference marker."""

from surgeme.core.settings.section import Section


class PoseSettings(Section):
    pass
