"""Imports and exports, through the command and the route, on both databases.

    python -m benchmarks.imports [--rows 10000000] [--formats]

Times include start-up. Memory is the peak over the process and its children.
"""

import argparse
import gzip
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.reporting import print_table, verdict
from mallows_service.cli.demo_store import movielens_files
from tests.helpers.postgres import Postgres
from tests.helpers.processes import Command, Server, start_fit, wait_for_fit

HEADERS = ["Database", "Job", "Rows", "Seconds", "CPU s", "Rows/s", "MB", "Target", ""]
BULK_TARGET = "≥ 100,000 rows/s, ≤ 1 GB"
READ_FOR_A_FIT = """
from mallows_service.settings import load_settings
from mallows_service.storage.database import Database
from mallows_service.storage.reading import read_snapshot
read_snapshot(Database(load_settings()))
"""


def ratings(rows):
    """Shuffled, as a log would be, which is the worst order for an index."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "userId": rng.integers(rows // 140 + 1, size=rows),
            "movieId": (10_000 * rng.random(rows) ** 2).astype(int),
            "rating": rng.integers(1, 11, rows) / 2,
            "timestamp": rng.integers(10**9, 17 * 10**8, rows),
        }
    )


def write_csv(frame, path):
    import pyarrow.csv

    pyarrow.csv.write_csv(pyarrow.table(frame), path)
    return path


@contextmanager
def empty_store(postgres=None):
    with tempfile.TemporaryDirectory() as folder:
        environment = {"MALLOWS_DATA_DIR": folder, "MALLOWS_ADMIN_KEY": "a-key-for-benchmarks"}
        if postgres:
            environment["MALLOWS_DATABASE_URL"] = postgres.create_database()
        yield environment | {"MALLOWS_AUTO_REFIT": "false"}
        if postgres:
            postgres.drop_database(environment["MALLOWS_DATABASE_URL"])


def run(environment, *arguments, **options):
    """The command's seconds, CPU seconds (the database server's not among them) and peak MB."""
    start, before, peak = time.perf_counter(), psutil.Process().cpu_times(), 0
    with Command(environment, *arguments, **options) as command:
        while command.process.poll() is None:
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                family = [command.process, *command.process.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in family))
                command.process.wait(0.25)
        assert command.process.returncode == 0
    after = psutil.Process().cpu_times()
    return time.perf_counter() - start, sum(after[2:4]) - sum(before[2:4]), peak / 1e6


def row(database, job, rows, measured, target=""):
    seconds, cpu, peak = measured
    met = rows / seconds >= 100_000 and peak <= 1000 if target == BULK_TARGET else seconds <= 3
    figures = f"{rows:,}", f"{seconds:.1f}", f"{cpu:.1f}", f"{rows / seconds:,.0f}", f"{peak:.0f}"
    return database, job, *figures, target, verdict(met) if target else ""


def commands(name, postgres, movielens, large, rows):
    with empty_store(postgres) as store:
        yield row(name, "MovieLens", 100_004, run(store, "import", movielens), "≤ 3 s")
    backup = large.with_name("backup.jsonl")
    with empty_store(postgres) as store:
        yield row(name, "Import", rows, run(store, "import", large), BULK_TARGET)
        yield row(name, "The same again", rows, run(store, "import", large), BULK_TARGET)
        yield row(name, "Export", rows, run(store, "export", backup))
        yield row(
            name, "Read for a fit", rows, run(store, "-c", READ_FOR_A_FIT, program=sys.executable)
        )
        yield row(name, "Back up", rows, run(store, "backup", large.with_name("backup.db")))
    with empty_store(postgres) as store:
        yield row(name, "Import the export", rows, run(store, "import", backup), BULK_TARGET)


def upload_under_load(name, postgres, large):
    """While the file goes through the route, others read and write and a fit is running."""
    with empty_store(postgres) as store, Server(store) as server, ThreadPoolExecutor() as pool:
        http = server.http
        few = [{"user": u, "item": i, "rating": (u * i) % 5} for u in range(9) for i in range(9)]
        http.post("/ratings", json={"ratings": few}).raise_for_status()
        fit = start_fit(http, iterations=10**9, max_seconds=3600, chains=1)
        wait_for_fit(http, fit, until=lambda fit: fit["stage"] in ("warming up", "sampling"))

        def repeat(method, path, **request):
            outcomes = []
            while not upload.done():
                reply = http.request(method, path, **request)
                outcomes.append((reply.status_code, reply.elapsed.total_seconds()))
                time.sleep(0.05)
            return np.array(outcomes).T

        start = time.perf_counter()
        with large.open("rb") as file:
            upload = pool.submit(http.post, "/admin/imports", content=file, timeout=3600)
            writes = pool.submit(repeat, "POST", "/ratings", json={"ratings": few[:1]})
            read_statuses, read_seconds = repeat("GET", "/recommend/1")
        upload.result().raise_for_status()
        seconds, (statuses, waits) = time.perf_counter() - start, writes.result()
        kept = wait_for_fit(http, fit, until=bool)
    kept = kept["status"] == "running" and kept["attempts"] == 1
    met = kept and set(read_statuses) == {200} and set(statuses) <= {200, 503}
    reads = f"{(read_statuses != 200).sum()} of {len(read_statuses)}"
    refused = f"{(statuses == 503).sum()} of {len(statuses)}"
    p99 = f"{1000 * np.percentile(read_seconds, 99):.0f}"
    return name, f"{seconds:.1f}", reads, p99, refused, f"{waits.max():.1f}", kept, verdict(met)


def other_files(folder, rows):
    """The kind, a description, the number of rows and the path of each."""
    frame, path = ratings(rows), folder / "file"
    yield "ratings", "CSV", rows, write_csv(frame, path)
    path.write_bytes(gzip.compress(path.read_bytes(), 1))
    yield "ratings", "gzip", rows, path
    frame.to_parquet(path)
    yield "ratings", "Parquet", rows, path
    frame.to_json(path, orient="records", lines=True)
    yield "ratings", "JSON Lines", rows, path
    frame[: rows // 10].to_excel(folder / "file.xlsx", index=False)
    yield "ratings", "xlsx", rows // 10, folder / "file.xlsx"
    times = pd.to_datetime(frame.timestamp, unit="s")
    for style in ("%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y %H:%M:%S"):
        dated = frame.assign(timestamp=times.dt.strftime(style))
        yield "ratings", f"times as `{style}`", rows, write_csv(dated, path)
    yield "events", "CSV", rows, write_csv(frame.rename(columns={"rating": "type"}), path)
    pairs = frame.rename(columns={"movieId": "winner"}).assign(loser=frame.movieId + 1)
    yield "comparisons", "CSV", rows, write_csv(pairs, path)
    ranks = np.random.default_rng(0).random((rows // 10, 10)).argsort() + 1
    wide = pd.DataFrame(ranks, columns=list("abcdefghij"))
    yield "rankings", "wide, 10 items", len(wide), write_csv(wide, path)
    long = wide.stack().reset_index().set_axis(["user", "item", "rank"], axis=1)
    yield "rankings", "long", rows, write_csv(long, path)
    items = pd.DataFrame({"item": range(rows // 10), "genres": "Comedy|Drama"})
    yield "items", "CSV", len(items), write_csv(items.assign(title=items["item"].map(hex)), path)


def formats(folder, rows):
    for kind, description, count, path in other_files(folder, rows):
        with empty_store() as store:
            measured = run(store, "import", path, "--kind", kind)
        yield row("SQLite", f"{kind}, {description}", count, measured)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--formats", action="store_true", help="time each format and kind instead")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if options.formats:
            print_table(HEADERS, formats(folder, options.rows // 10))
            return
        for kind, path in movielens_files():
            shutil.copy(path, folder / kind)
        large = write_csv(ratings(options.rows), folder / "large.csv")
        with Postgres(durable=True) as postgres:
            databases = {"SQLite": None, "Postgres": postgres}.items()
            jobs = (commands(*one, folder / "ratings", large, options.rows) for one in databases)
            print_table(HEADERS, (line for lines in jobs for line in lines))
            headers = ["Database", "Upload s", "Failed reads", "Read p99 ms", "Writes given 503"]
            headers += ["Longest write s", "Fit kept its lease", ""]
            print_table(headers, (upload_under_load(*one, large) for one in databases))


if __name__ == "__main__":
    main()
