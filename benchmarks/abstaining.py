"""The share of CLINC150's test and out-of-scope requests that a policy trained on it refuses."""

import argparse
import json
from pathlib import Path

from fullgroup import Policy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with clinc150/")
    parser.add_argument("policy", type=Path)
    parser.add_argument("--splits", nargs="+", default=["test", "oos_test"])
    args = parser.parse_args()
    policy, rows = (
        Policy.from_pretrained(args.policy),
        json.loads((args.data / "clinc150/data_full.json").read_bytes()),
    )
    for split in args.splits:
        choices = policy.choose([text for text, _ in rows[split]], abstain=True)
        print(f"{split}: refuses {choices.count(None) / len(choices):.3f} of {len(choices):,}")


if __name__ == "__main__":
    main()
