"""What workflow runs upload, and who came to download it."""

import hashlib
from dataclasses import dataclass
from datetime import datetime


@dataclass(eq=False)
class Artifact:
    id: int
    name: str
    content: bytes | None
    """What the blob store serves. None once it has lost the file."""
    content_type: str
    size: int
    digest: str | None
    created_at: datetime
    expires_at: datetime

    def expire(self) -> None:
        """It stays listed, and its download gets 410."""
        self.expires_at = self.created_at

    def lose(self) -> None:
        """It stays listed, and the blob store answers 404."""
        self.content = None

    def truncate(self) -> None:
        """The blob store serves the first half. The listed size and digest are still those of the whole."""
        self.content = self.content and self.content[: len(self.content) // 2]


@dataclass
class Download:
    """One request to the blob store."""

    name: str | None
    """The artifact's, if the address was one that the API handed out."""
    sent_token: bool
    status: int = 0


def digest_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"
