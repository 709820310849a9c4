"""[gestures]: the recogniser."""

from surgeme.core.settings.section import Section


class GestureSettings(Section):
    pass
