"""Progress on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A function that shows a stage and a share. Only a terminal or a notebook gets the bar."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    with rich.Progress(
        "{task.description:12}",
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not (console.is_terminal or console.is_jupyter),
    ) as bar:
        task = bar.add_task("starting", total=1)
        # A full bar would stop the clock, and a later stage may start it over.
        yield lambda stage, share: bar.update(task, description=stage, completed=min(share, 0.999))
