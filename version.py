"""What gets stamped on runs and analyses."""

import datetime
from functools import cache


@cache
def version() -> str:
    from importlib import metadata

    return metadata.version("airrhouse")


def utc_now() -> datetime.datetime:
    # Stored without a time zone: clients need an extension or a package to read one.
    return datetime.datetime.now(datetime.UTC).replace(tzinfo=None, microsecond=0)
