"""The failure that a user can mend."""


class ReidstreamError(Exception):
    """One line that names the thing, the cause and the way out. The command line prints it as it is."""
