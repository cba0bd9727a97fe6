"""What the website remembers between a browser's visit and the App's call."""

import secrets
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from bot.sandbox.state.accounts import Account


@dataclass(frozen=True)
class Manifest:
    fields: dict[str, Any]
    owner: Account
    expires_at: datetime


@dataclass(frozen=True)
class Authorization:
    account: Account
    challenge: str | None
    expires_at: datetime


@dataclass
class WebsiteState:
    client_secret: str = field(default_factory=lambda: secrets.token_hex(20))
    callback_urls: list[str] = field(default_factory=list)
    gives_webhook_secret: bool = True
    registered: Manifest | None = None
    manifests: dict[str, Manifest] = field(default_factory=dict)
    """By code, until it is converted."""
    authorizations: dict[str, Authorization] = field(default_factory=dict)
    """By code, until it is exchanged."""
    user_tokens: dict[str, Account] = field(default_factory=dict)
