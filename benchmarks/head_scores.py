"""A head with nothing set but its encoder and `tune_epochs`, on a public task's whole test split."""

from pathlib import Path

from head_jobs import parser, public_task, run_study


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("task", choices=["clinc150", "banking77", "nlupp", "llmrouter"])
    arguments.add_argument("--tune-epochs", type=int, default=0)
    args, tables = arguments.parse_args(), ("task_heads", "task_results")
    run_study(args.task, public_task(args.task), args.folders, *tables, tune_epochs=args.tune_epochs)
    for table in tables:
        print(Path(args.folders.get("results", "results"), args.task, f"tables/{table}.md").read_text())


if __name__ == "__main__":
    main()
