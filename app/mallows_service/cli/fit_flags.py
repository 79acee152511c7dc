"""Every field of `FitOptions` as a flag, derived from the model."""

import inspect
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

import typer
from typer.core import TyperCommand

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

    from mallows.options import FitOptions

GIVEN = "fit options"
PLACEHOLDERS: dict[Any, str] = {int: "N", float: "X", bool: "true|false", str: "TEXT"}


class CommandWithFitFlags(TyperCommand):
    """The flags are added when the command is chosen, so that `mallows --help` stays quick."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        from mallows.options import FitOptions

        def flags() -> None: ...

        parameters = [_parameter(name, field) for name, field in FitOptions.model_fields.items()]
        flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        holder = typer.Typer(add_completion=False)
        holder.command()(flags)
        self.params = [*self.params, *typer.main.get_command(holder).params]
        return super().parse_args(ctx, args)


def given_options(context: typer.Context) -> "FitOptions":
    """The options of a `CommandWithFitFlags`. Pydantic reads and checks their text."""
    from mallows.options import FitOptions

    return FitOptions(**context.meta.get(GIVEN, {}))


def _parameter(name: str, field: "FieldInfo") -> inspect.Parameter:
    def remember(context: typer.Context, value: str | None) -> None:
        if value is not None:
            context.meta.setdefault(GIVEN, {})[name] = value

    default = "" if field.default is None else f" Default: {field.default}."
    option = typer.Option(
        help=f"{field.description}{default}",
        metavar="|".join(_forms(field.annotation)),
        show_default=False,
        rich_help_panel="Fit options",
        callback=remember,
        expose_value=False,
    )
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=None, annotation=Annotated[str | None, option])


def _forms(annotation: Any) -> list[str]:
    """What a value of this type may look like, such as N or auto."""
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    if annotation in (int, float, bool, str):
        return [PLACEHOLDERS[annotation]]
    return [form for part in get_args(annotation) for form in _forms(part)]
