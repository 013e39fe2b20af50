"""Keeps the operator's headers, such as a gateway's key, from an address or an account that an agent names."""

import os
from typing import Any


def only_own(variable: str, omit: object, own: dict[str, str]) -> dict[str, Any]:
    """An SDK's `default_headers`. It adds the lines of `variable` to any client, and drops those set to its `omit`."""
    servers = [line.partition(":")[0].strip() for line in os.environ.get(variable, "").splitlines() if ":" in line]
    spelt_as_own = {name.lower(): value for name, value in own.items()}
    return {name: spelt_as_own.get(name.lower(), omit) for name in servers} | own
