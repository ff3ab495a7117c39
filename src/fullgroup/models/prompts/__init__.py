"""Prompts: their forms, their templates and their tokens."""
