from ninja import Router

from agents.tools.api import approvals, connections, memory

router = Router()
router.add_router("", connections.router, tags=["tools"])
router.add_router("", approvals.router, tags=["approvals"])
router.add_router("", memory.router, tags=["memory"])
