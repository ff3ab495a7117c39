"""`make gpu-check`: the scorer on random models of real shapes. It needs only torch and transformers."""
