from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from willow.errors import Refusal


class Input(BaseModel):
    """What a person or a model typed. A misspelt field is an error rather than a silent default."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class Invalid(Refusal):
    def __init__(self, fields: Mapping[str, str]) -> None:
        super().__init__("; ".join(f"{field}: {why}" if field else why for field, why in fields.items()))
        self.fields = fields

    @classmethod
    def of(cls, errors: Iterable[Mapping[str, Any]], skip: int = 0) -> Invalid:
        return cls(
            {".".join(map(str, error["loc"][skip:])): error["msg"].removeprefix("Value error, ") for error in errors}
        )


def validate[M: BaseModel](model: type[M], data: object) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise Invalid.of(error.errors()) from None
