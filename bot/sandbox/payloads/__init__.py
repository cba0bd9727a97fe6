"""State as the JSON that GitHub sends, in API answers and webhooks alike."""

from typing import Any

Json = dict[str, Any]
