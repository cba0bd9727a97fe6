"""What can go wrong with a database, in words that hold no statement, no value and no password."""

from sqlalchemy.exc import IntegrityError


class StoreError(Exception):
    """The database could not do it. Either all of the work was done or, nearly always, none."""


class ConflictError(StoreError):
    """Someone else appended to the same record first. Read it again."""


class InUseError(StoreError):
    """A server is running on this database."""


def store_error(error: Exception) -> StoreError:
    cause = str(getattr(error, "orig", error)).partition("\n")[0]
    return ConflictError(cause) if isinstance(error, IntegrityError) else StoreError(cause)
