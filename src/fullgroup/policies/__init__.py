"""How a model's scores become probabilities on a menu, and using a trained policy: ranking and export."""
