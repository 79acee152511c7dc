import sys

from benchmarks.thesis import movies, simulation

PARTS = {"simulation": simulation.main, "movies": movies.main}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        if part not in PARTS:
            raise SystemExit(f"there is no part {part}; choose from {', '.join(PARTS)}")
        PARTS[part]()
