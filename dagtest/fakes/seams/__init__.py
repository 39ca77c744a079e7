"""Where client libraries are bent towards the fakes. Importing a module registers its wrappers."""

from dagtest.fakes.seams import credentials, drivers, programs, startup, transports
from dagtest.fakes.seams.switch import leading_to, patches

__all__ = ["credentials", "drivers", "leading_to", "patches", "programs", "startup", "transports"]
