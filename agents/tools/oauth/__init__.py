"""Willow as the authorization server of its own /mcp, as MCP's specification has it."""
