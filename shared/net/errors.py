from shared.core.errors import NewsvaneError


class FeedError(NewsvaneError):
    """A feed or a page could not be fetched or read. The message never holds its address."""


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
