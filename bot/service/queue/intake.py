"""Takes a verified delivery into the inbox."""

from bot.github.webhooks import UnreadableDeliveryError, read_event
from bot.service.runtime import Runtime
from bot.store.queue import inbox


async def take_in(runtime: Runtime, name: str, delivery: str | None, payload: object) -> bool:
    """Returns once the delivery is on disk, or at once, with False, if it bears on nothing."""
    event = read_event(name, payload, runtime.github.id, runtime.now())
    if event is None:
        return False
    try:
        row = inbox.row_for(delivery, event, runtime.now())
    except ValueError:
        raise UnreadableDeliveryError(f"This {name} delivery has a field of the wrong type.") from None
    await runtime.database.run_with_others(inbox.accept, row)
    return True
