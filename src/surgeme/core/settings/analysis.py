"""[analysis]: what to compare, cluster and classify."""

from surgeme.core.settings.section import Section


class AnalysisSettings(Section):
    pass
