"""Every error that Newsvane raises on purpose. Each message is written for the user."""


class NewsvaneError(Exception):
    pass


class InvalidInputError(NewsvaneError):
    """A request, file or argument cannot be used as it is."""


class ExpiredCursorError(NewsvaneError):
    """The cursor was valid, but the state that it pages through is gone."""


class SettingsError(NewsvaneError):
    pass


class NotFoundError(NewsvaneError):
    pass


class AlreadyExistsError(NewsvaneError):
    pass


class NotSignedInError(NewsvaneError):
    """The caller's credentials are missing or wrong."""


class NotAllowedError(NewsvaneError):
    pass


class TooOftenError(NewsvaneError):
    def __init__(self, message: str, *, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class StorageError(NewsvaneError):
    """The store failed or could not be reached. A write may or may not have happened."""


class StorageLimitError(StorageError):
    """A key, item, message or transaction is larger than AWS allows."""


class NewerFormatError(StorageError):
    """The data was written by a later Newsvane."""


class DamagedError(StorageError):
    """Stored data cannot be used as it is. If it is derived, the job that owns it rebuilds it."""


class MissingBlobError(DamagedError):
    pass


class OutdatedError(DamagedError):
    """The data has an earlier schema, which this Newsvane no longer reads."""

    def __init__(self, kind: str) -> None:
        super().__init__(f"A stored {kind} is from an earlier Newsvane, and has to be rebuilt.")


class ConflictError(StorageError):
    """A conditional write failed its condition, and changed nothing."""


class FeedError(NewsvaneError):
    """A feed or a page could not be fetched or read. The message never holds its address."""


class PrivateAddressError(FeedError):
    """An address that may only be public leads to a private one."""


class NoFeedOnPageError(FeedError):
    def __init__(self) -> None:
        super().__init__("It is a web page, not a feed, and leads to none.")


class StatusError(FeedError):
    def __init__(self, message: str, status: int, retry_after: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after  # as the server wrote it

    @property
    def is_rate_limit(self) -> bool:
        return self.status == 429 or bool(self.retry_after)


class DeliveryError(NewsvaneError):
    """A webhook, a chat message or a mail was not accepted. The message never holds its address."""

    def __init__(self, message: str, *, status: int | None = None, wait: int = 0) -> None:
        super().__init__(message)
        self.status = status  # of HTTP, or of SMTP for a recipient
        self.wait = wait  # seconds, as the server asked

    @property
    def asks_to_slow_down(self) -> bool:
        return self.status == 429 or self.wait > 0


class DeployError(NewsvaneError):
    """The package could not be built, or CloudFormation refused the stack."""


def check_version(found: int, kind: str, known: int, oldest: int = 1) -> None:
    if found < oldest:
        raise OutdatedError(kind)
    if found > known:
        raise NewerFormatError(
            f"A stored {kind} has format {found}, from a later Newsvane. Upgrade to open it."
        )
