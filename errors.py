"""The errors that users are meant to see. Anything else is a bug and shows a traceback."""


class AirrhouseError(Exception):
    """Something was refused. The message says where, why and what to do."""

    exit_code = 1


class UsageError(AirrhouseError):
    """An option or argument makes no sense, whatever the data."""

    exit_code = 2


class BusyError(AirrhouseError):
    """Another process holds the warehouse."""

    exit_code = 75


class InputError(AirrhouseError):
    """A user's file cannot be read. The message is the cause and the fix; whoever catches it names the file."""


class NotRepertoireError(InputError):
    """A file is something other than repertoire data, such as a log or a report."""


class RefusedFilesError(AirrhouseError):
    """Some files of an ingest were refused. The others were stored; ``result`` has a row for each file."""

    def __init__(self, message: str, result: object = None) -> None:
        super().__init__(message)
        self.result = result
