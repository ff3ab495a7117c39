"""Using a trained adapter: ranking with it, and exporting it for a server."""
