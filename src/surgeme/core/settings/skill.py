"""[skill]: the skill model and progress."""

from surgeme.core.settings.section import Section


class SkillSettings(Section):
    pass
