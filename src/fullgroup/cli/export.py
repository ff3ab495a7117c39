"""Write a trained policy as a folder that `vllm serve` takes, with a model card."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("adapter", type=Path, help="such as results/demo/adapters/fgpo/seed0")
    parser.add_argument("output", type=Path, metavar="DIR", help="a new folder")
    parser.add_argument("--format", choices=["merged", "adapter"], default="merged", help="default: merged")
    parser.add_argument(
        "--dtype",
        choices=["float32", "bfloat16", "float16"],
        default="float32",
        help="to store and serve in (default: float32, and bfloat16 for --format adapter)",
    )
    parser.add_argument("--base", help="the base model, if it is not where the adapter says")
    parser.add_argument(
        "--for-ranking",
        action="store_true",
        help="for Policy and rank alone: it need not generate its choice",
    )


def run(args: argparse.Namespace) -> int:
    from fullgroup.policies.export import export

    command = export(
        args.adapter, args.output, args.format == "merged", args.dtype, args.base, args.for_ranking
    )
    print(f"Wrote {args.output}." + ("" if args.for_ranking else f" Serve it with:\n\n  {command}"))
    return 0
