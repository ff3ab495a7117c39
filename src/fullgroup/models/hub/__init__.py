"""Downloading, checking and loading models."""
