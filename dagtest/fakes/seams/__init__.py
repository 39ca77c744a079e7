"""Where client libraries are bent towards the fakes. Importing a module registers its wrappers."""

from dagtest.fakes.seams import botocore_models, credentials, drivers, programs, ssh, startup, transports
from dagtest.fakes.seams.switch import leading_to, patches

__all__ = [
    "botocore_models",
    "credentials",
    "drivers",
    "leading_to",
    "patches",
    "programs",
    "ssh",
    "startup",
    "transports",
]
