"""Training a head on prompts' embeddings, and then its encoder."""
