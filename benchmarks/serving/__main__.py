import argparse
from contextlib import nullcontext
from functools import partial

from benchmarks.reporting import print_table
from benchmarks.serving import routes, shop, targets
from tests.helpers.postgres import Postgres

TARGETS = "What", "Measured", "Target"
TABLES = {
    "targets": (targets.measure, TARGETS),
    "cached": (targets.measure_cached, TARGETS),
    "shop": (partial(shop.measure, items=10_000), TARGETS),
    "large-shop": (partial(shop.measure, items=100_000), TARGETS),
    "unfitted": (shop.measure_unfitted, TARGETS),
    "memory": (targets.measure_memory, ("Distinct users served", "API memory, MB")),
    "routes": (routes.measure, ("Route, median ms", "Movie job", "All movies", routes.LARGE)),
}


def main():
    parser = argparse.ArgumentParser(description="Time the API through real servers.")
    parser.add_argument("table", nargs="?", choices=TABLES, default="targets")
    parser.add_argument("--database", choices=("sqlite", "postgres"), help="by default, both")
    arguments = parser.parse_args()
    measure, headers = TABLES[arguments.table]
    for name in [arguments.database] if arguments.database else ["sqlite", "postgres"]:
        print(f"\nOn {name}:")
        with Postgres(durable=True) if name == "postgres" else nullcontext() as postgres:
            print_table(headers, measure(postgres))


if __name__ == "__main__":
    main()
