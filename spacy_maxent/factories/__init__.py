"""What spaCy finds through our entry points: one module of registered names per component.

Every `Language` imports these modules, so each imports its component, and with it Numba and
SciPy, only inside the factory. None may use `from __future__ import annotations`, which turns
spaCy's checks of the settings off.
"""

import importlib
import pkgutil

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
