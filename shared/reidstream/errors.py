"""The failures that a user can mend."""


class ReidstreamError(Exception):
    """One line that names the thing, the cause and the way out. The command line prints it as it is."""

    exit_code = 2


class Unavailable(ReidstreamError):
    """Something that may well work later: Redis is unreachable or full, or no linker is running."""

    exit_code = 3


class NotFound(ReidstreamError):
    """The site has no such identity, track or camera."""
