"""[video]: how to track the wire."""

from surgeme.core.settings.section import Section


class VideoSettings(Section):
    pass
