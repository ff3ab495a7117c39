"""The labels in each entry of a trained policy's menu of sets."""

from fullgroup.policies.policy_file import PolicyFile

Labels = frozenset[str]


def label_sets(saved: PolicyFile) -> dict[str, Labels]:
    """Empty for any other menu. One of sets starts with the empty set, and ends with a largest."""
    empty, *entries = map(str, saved.prompt_format.candidates or [""])
    own = (saved.task or {}).get("label_joiner")
    for joiner in ([str(own)] if own else ["; ", ", "]) if empty in ("none", "(none)") and entries else ():
        sets = {entry: frozenset(entry.split(joiner)) for entry in entries}
        if len(sets[entries[-1]]) > 1 and frozenset().union(*sets.values()) <= sets.keys():
            return {empty: frozenset()} | sets
    return {}
