from ninja import Router

from agents.api import agents, conversations

router = Router()
router.add_router("", agents.router, tags=["agents"])
router.add_router("", conversations.router, tags=["conversations"])
