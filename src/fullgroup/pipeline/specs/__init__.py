"""The settings of each rule's jobs, picked from the config."""
