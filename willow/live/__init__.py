"""The `live` role: standing connections, on one asyncio listener. Apps add `routes`, and `nudge` them with news."""
