"""Why a pipeline cannot be built."""


class LayoutError(ValueError):
    """A pipeline file has the wrong name, or lies in the wrong folder."""


class ConfigError(ValueError):
    """A domain's config file, or an environment variable, is missing or wrong."""
