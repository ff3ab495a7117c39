"""The scorer: a language model's log-probabilities of whole menus."""
