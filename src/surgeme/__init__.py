"""Objective measurement of surgical skill from video, kinematics, poses and forces.

The names are listed in __init__.pyi. Each is imported when first used, so that `import surgeme`
takes no time.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
