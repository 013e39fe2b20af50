"""A refusal as a person reads it. Pydantic and the API speak of inputs and of fields' names in code."""

import re
from collections.abc import Mapping

from django.utils.text import capfirst

from willow.errors import Refusal
from willow.validation import Invalid

# A clause that starts with one of these is about its field.
VERBS = ("must ", "should ", "is ", "holds ", "has ", "needs ", "cannot ", "may ")
CODE_NAME = re.compile(r"`(\w+)`|(?<![\w@./-])([a-z]+(?:_[a-z]+)+)(?![\w@/-])")


def label_of(name: str) -> str:
    return capfirst(name.replace("_", " "))


def named_in(why: str) -> list[str]:
    return [quoted or bare for quoted, bare in CODE_NAME.findall(why)]


def sentence(label: str, why: str, labels: Mapping[str, str] = {}) -> str:
    """`labels` are those of the form's fields, by name."""
    if why == "Field required":
        return f"{label} is required."
    if why.startswith("String should match pattern"):
        return f"{label} is not in the expected form."
    clause = re.sub(r"^(Input|String|List|Value) (?=should)|, unable to.*", "", why)
    clause = re.sub(r"item(s?) after validation.*", r"character\1", clause) if why.startswith("Value") else clause
    clause = CODE_NAME.sub(lambda found: _spoken(found[0], labels), clause)
    return (f"{label} {clause}" if label and clause.startswith(VERBS) else _capital(clause)).rstrip(".") + "."


def in_words(refusal: Refusal) -> str:
    """For a refusal that has no form to be shown in."""
    if not isinstance(refusal, Invalid):
        return str(refusal)
    return " ".join(sentence(label_of(path.rpartition(".")[2]), why) for path, why in refusal.fields.items())


def _spoken(code: str, labels: Mapping[str, str]) -> str:
    name = code.strip("`")
    return f"“{labels[name]}”" if name in labels else name


def _capital(clause: str) -> str:
    """One that starts with an address or a setting's name is left as it is."""
    return clause[:1].upper() + clause[1:] if clause.partition(" ")[0].rstrip(":").isalpha() else clause
