"""Every field of a pydantic model as a flag, so that a command takes what its route does."""

import inspect
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, get_args, get_origin

import typer
from typer.core import TyperCommand

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic.fields import FieldInfo

GIVEN = "schema flags"
PLACEHOLDERS: dict[Any, str] = {int: "N", float: "X", bool: "true|false", str: "TEXT"}

Model = TypeVar("Model", bound="BaseModel")


def command_with_flags(schema: str, panel: str) -> type[TyperCommand]:
    """`schema` is `module:Class`. It is imported late, so that `mallows --help` stays quick."""

    class Command(TyperCommand):
        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            def flags() -> None: ...

            fields = resolve_name(schema).model_fields
            parameters = [_parameter(name, field, panel) for name, field in fields.items()]
            flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
            holder = typer.Typer(add_completion=False)
            holder.command()(flags)
            self.params = [*self.params, *typer.main.get_command(holder).params]
            return super().parse_args(ctx, args)

    return Command


def given(context: typer.Context, schema: type[Model]) -> Model:
    """The flags of such a command. Pydantic reads and checks their text."""
    return schema(**context.meta.get(GIVEN, {}))


def _parameter(name: str, field: "FieldInfo", panel: str) -> inspect.Parameter:
    def remember(context: typer.Context, value: Any) -> None:
        if value not in (None, [], ()):
            context.meta.setdefault(GIVEN, {})[name] = value

    kinds, flag = _kinds(field.annotation), "--" + name.replace("_", "-")
    read_as: Any = list[str] if list in kinds else str
    if kinds == [bool, type(None)]:  # a switch, which may be left alone
        read_as, flag = bool, f"{flag}/--no-{flag[2:]}"
    default = "" if field.default in (None, []) else f" Default: {field.default}."
    forms = [kind if isinstance(kind, str) else PLACEHOLDERS.get(kind) for kind in kinds]
    option = typer.Option(
        flag,
        *([f"-{name}"] if len(name) == 1 else []),
        help=" ".join(f"{field.description}{default}{' Repeatable.' * (list in kinds)}".split()),
        metavar=None if read_as is bool else "|".join(filter(None, forms)),
        show_default=False,
        rich_help_panel=panel,
        callback=remember,
        expose_value=False,
    )
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=None, annotation=Annotated[read_as | None, option])


def _kinds(annotation: Any) -> list[Any]:
    """The plain types and the literal words that make up this type."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return list(parts)
    if origin is Annotated:
        return _kinds(parts[0])
    if origin is None:
        return [annotation]
    return [list] * (origin is list) + [kind for part in parts for kind in _kinds(part)]
