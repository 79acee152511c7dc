"""Markdown tables of what a benchmark measured."""


def print_table(headers, rows):
    """Rows are printed as they come, so a generator shows its progress."""
    print(f"\n| {' | '.join(headers)} |\n{'|---' * len(headers)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def verdict(met):
    return "met" if met else "**missed**"
