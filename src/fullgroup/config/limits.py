"""Stated limits. Each is above real use, and refused before any work is done."""

MAX_TOOLS = 10
MAX_MENU = 4096
MAX_PHILOSOPHERS = 100
MAX_ROUNDS = 1000
MAX_MESSAGE = 2000
MAX_SEQUENCE = 100_000
MAX_GRID = 64
