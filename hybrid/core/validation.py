"""Users' TOML tables as dataclasses, checked by pydantic. Import it late: pydantic loads slowly."""

from dataclasses import fields
from typing import Annotated, Any, Literal, Self, TypeVar, get_args, get_origin

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from hybrid.core.errors import HybridError, suggest

Whole = Annotated[int, Field(strict=True, ge=0)]
Count = Annotated[Whole, Field(ge=1)]
Number = Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
T = TypeVar("T")

_WANTED = {
    "int_type": "a whole number",
    "float_type": "a number",
    "string_type": "text in quotes",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "dict_type": "a table",
    "dataclass_type": "a table",
}


class TomlTable:
    """A dataclass's base. Letter case and hyphens do not matter, and one value is a list of one."""

    def demands(self) -> dict[str, bool]:
        """What the settings must meet together, in words, and whether they do."""
        return {}

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls: Any, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        kinds, meant = {each.name: each.type for each in fields(cls)}, {}
        for written, value in table.items():
            if (name := written.casefold().replace("-", "_")) not in kinds:
                raise ValueError(f'there is no setting "{written}". {suggest(name, kinds)}')
            if get_origin(kinds[name]) is Literal:
                if (value := str(value).casefold()) not in (choices := get_args(kinds[name])):
                    raise ValueError(f'{name} cannot be "{value}". {suggest(value, choices)}')
            elif get_origin(kinds[name]) is list and not isinstance(value, list):
                value = [value]
            meant[name] = value
        return meant

    @model_validator(mode="after")
    def _demands_met(self) -> Self:
        for demand, met in self.demands().items():
            if not met:
                raise ValueError(f"{demand}.")
        return self


def validated(kind: type[T], table: object, source: object) -> T:
    """`table` as a `kind`, or an error that names `source`, the setting and the fix."""
    try:
        return TypeAdapter(kind).validate_python(table)
    except ValidationError as errors:
        error = errors.errors()[0]
    names = [part for part in error["loc"] if isinstance(part, str)]
    if error["type"] == "value_error":
        names.append(str(error["ctx"]["error"]))
    elif error["type"] == "missing":
        names[-1] = f'"{names[-1]}" is missing. Add it.'
    else:
        wanted = _WANTED.get(error["type"], error["msg"].removeprefix("Input should be "))
        names[-1] += f" is {error['input']!r}, but must be {wanted}."
    raise HybridError(": ".join([str(source), *names]))
