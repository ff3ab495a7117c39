"""Stated limits. Each is above real use, and refused before any work is done."""

MAX_TOOLS = 60
MAX_ENUMERATED_TOOLS = 10
MAX_MENU = 4096
MAX_PHILOSOPHERS = 100
MAX_ROUNDS = 1000
MAX_MESSAGE = 2000
MAX_SEQUENCE = 100_000
MAX_GRID = 64
MAX_NESTING = 100
MAX_CELL = 10_000_000
"""Characters in one cell of a table, or that one YAML alias stands for."""
MAX_ALIASED = 250_000_000
"""Characters that all the aliases of a YAML file stand for."""
