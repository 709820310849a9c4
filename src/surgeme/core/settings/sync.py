"""[sync]: how to bring two clocks together."""

from surgeme.core.settings.section import Section


class SyncSettings(Section):
    pass
