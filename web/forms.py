"""Forms made from the pydantic models that the API validates with, so that each rule is written once."""

import json
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from html import escape
from typing import Any

from cryptography.fernet import InvalidToken
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from pydantic import BaseModel

from web.wording import label_of, named_in, sentence
from willow import secrets
from willow.errors import Forbidden, NotFound, Refusal
from willow.text import digest
from willow.validation import Invalid, validate

# A string that may be longer than this gets a box of several lines.
ONE_LINE = 2500
KEPT_SECONDS = 3600
CHANGED_MEANWHILE = "has been changed since you opened this page. Save again to replace that change"
WIDGETS = {"boolean": "checkbox", "integer": "number", "number": "number", "array": "lines", "object": "json"}


@dataclass
class Field:
    name: str
    label: str
    help: str
    # An <input>'s type, or: textarea, select, checkboxes, lines (a list of strings), json.
    widget: str
    required: bool
    secret: bool
    html_name: str = ""
    value: Any = ""
    choices: list[tuple[str, str]] = field(default_factory=list)
    saved: bool = False  # a secret that is stored already
    error: str = ""
    when: str = ""  # "name=value": it applies only while that field has that value
    was: str = ""  # a digest of what is stored, by which the next request can tell what the member changed
    kept: str = ""  # a secret that was typed into a refused form, encrypted

    @property
    def options(self) -> SafeString:
        """Written here because a template is slow over six hundred time zones."""
        return mark_safe(
            "".join(
                f'<option value="{escape(value)}"{" selected" * (value == self.value)}>{escape(label)}</option>'
                for value, label in self.choices
            )
        )


@cache
def _schemas(model: type[BaseModel]) -> dict[str, dict[str, Any]]:
    whole = model.model_json_schema(by_alias=False)

    def resolved(schema: dict[str, Any]) -> dict[str, Any]:
        schema = {**schema.get("anyOf", [{}])[0], **schema}
        named = whole.get("$defs", {}).get(schema.get("$ref", "").rpartition("/")[2], {})
        return {**named, **schema, **({"items": resolved(schema["items"])} if "items" in schema else {})}

    return {name: resolved(schema) for name, schema in whole["properties"].items()}


def _field(model: type[BaseModel], name: str) -> Field:
    declared, schema = model.model_fields[name], _schemas(model)[name]
    options = schema.get("items", schema).get("enum", ())
    if options:
        widget = "checkboxes" if "items" in schema else "select"
    elif schema.get("items", {}).get("type") == "object":
        widget = "json"
    elif schema.get("type") in WIDGETS:
        widget = WIDGETS[schema["type"]]
    elif not declared.repr:
        widget = "password"
    else:
        widget = "textarea" if schema.get("maxLength", 0) > ONE_LINE and "url" not in name else "text"
    return Field(
        name,
        label=declared.title or label_of(name),
        help=declared.description or "",
        widget=schema.get("widget", widget),
        required=declared.is_required() and widget != "checkbox",
        secret=not declared.repr,
        choices=[(str(option), label_of(str(option))) for option in options],
        when=schema.get("when", ""),
    )


class Form[M: BaseModel]:
    """`with form:` catches a refusal and shows it, beside its field where it names one. `{{ form }}` is the fields.

    A secret (`repr=False`) is never sent to the browser, and keeps its initial value when left blank. So does
    any field that the member left as it was shown, so that a form opened earlier undoes nobody's change.
    """

    def __init__(
        self,
        model: type[M],
        request: HttpRequest,
        initial: Mapping[str, Any] | None = None,
        *,
        only: Collection[str] | None = None,
        prefix: str = "",
        submitted: bool | None = None,
    ) -> None:
        self.model, self.initial, self.error = model, initial or {}, ""
        self.status = 200  # for the response that shows the form
        self.submitted = request.method == "POST" if submitted is None else submitted
        self._posted = request.POST
        # A kept secret opens only in the browser, and the form, that it was typed into.
        self._place = digest(request.META.get("CSRF_COOKIE"), request.path)
        self._clashes: dict[str, str] = {}
        self.fields = {name: _field(model, name) for name in (model.model_fields if only is None else only)}
        for each in self:
            each.html_name = f"{prefix}-{each.name}" if prefix else each.name
            each.when = f"{prefix}-{each.when}" if prefix and each.when else each.when
            self._fill(each)

    def __iter__(self) -> Iterator[Field]:
        return iter(self.fields.values())

    def __str__(self) -> str:
        return render_to_string("web/parts/form.html", {"form": self})

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Refusal) or isinstance(error, NotFound):
            return False
        self.status = error.status if isinstance(error, Forbidden) else 422
        labels = {each.name: each.label for each in self}
        for path, why in error.fields.items() if isinstance(error, Invalid) else [("", str(error))]:
            name = path.partition(".")[0] or next((each for each in named_in(why) if each in labels), "")
            if wrong := self.fields.get(name):
                wrong.error, wrong.kept = sentence(wrong.label, why, labels), ""
            else:
                self.error = f"{self.error} {sentence(label_of(path.rpartition('.')[2]), why, labels)}".strip()
        return True

    def offer(self, name: str, choices: Collection[tuple[Any, str]]) -> None:
        """Turns a field into a choice among these values and labels. The action still checks what comes back."""
        chosen = self.fields[name]
        chosen.choices = [(str(value), label) for value, label in choices]
        chosen.widget = "checkboxes" if "items" in _schemas(self.model)[name] else "select"
        self._fill(chosen)

    def data(self) -> dict[str, Any]:
        """What was typed, not yet validated. A blank field takes its default."""
        if self._clashes:
            raise Invalid(self._clashes)
        data: dict[str, Any] = {}
        chosen = {f"{each.html_name}={each.value}" for each in self}
        for each in self:
            if each.when and each.when not in chosen:
                continue
            typed = self._secret(each) if each.secret else each.value
            if not isinstance(typed, str):
                data[each.name] = typed
            elif typed.strip():
                data[each.name] = _parsed(each, typed)
            elif each.saved and f"{each.html_name}-clear" not in self._posted:
                data[each.name] = self._saved(each)
            elif each.widget == "lines" and not each.required:
                data[each.name] = []
        return data

    def cleaned(self, **more: object) -> M:
        return validate(self.model, self.data() | more)

    def _fill(self, each: Field) -> None:
        if each.secret:
            each.saved = bool(self.initial.get(each.name))
            if self.submitted and (typed := self._secret(each)) and _schemas(self.model)[each.name].get("keep", True):
                each.kept = secrets.encrypt([self._place, each.html_name, time.time() + KEPT_SECONDS, typed])
            return
        each.value = stored = self._shown(each)
        each.was = _digest(stored) if each.name in self.initial else ""
        self._clashes.pop(each.name, None)
        if not self.submitted:
            return
        was = each.was and self._posted.get(f"{each.html_name}-was")
        if _digest(given := self._typed(each)) != was:
            each.value = given
            if was and each.was not in (was, _digest(given)):
                self._clashes[each.name] = CHANGED_MEANWHILE

    def _secret(self, each: Field) -> str:
        """As it was typed now, or before the form was refused."""
        if (typed := str(self._typed(each))).strip():
            return typed
        if f"{each.html_name}-clear" in self._posted:
            return ""
        try:
            place, name, until, kept = secrets.decrypt(self._posted.get(f"{each.html_name}-kept", ""))
        except InvalidToken, ValueError, TypeError:
            return ""
        return str(kept) if (place, name) == (self._place, each.html_name) and time.time() < until else ""

    def _saved(self, each: Field) -> object:
        """It never follows a change of address, or whoever may save the form could have it sent to them.

        `sent_to` names the fields that are its address. With a colon, only what comes before the colon is.
        """
        for name, colon, _ in (named.partition(":") for named in _schemas(self.model)[each.name].get("sent_to", ())):
            values = (place := self.fields[name]).value, self._shown(place)
            if len({_digest(str(value).partition(":")[0] if colon else value) for value in values}) > 1:
                or_remove = "" if each.required else " or removed"
                raise Invalid({each.name: f"must be typed again{or_remove}, since `{name}` has changed"})
        return self.initial[each.name]

    def _typed(self, each: Field) -> str | bool | list[str]:
        if each.widget == "checkbox":
            return each.html_name in self._posted
        if each.widget == "checkboxes":
            return self._posted.getlist(each.html_name)
        return self._posted.get(each.html_name, "").replace("\r\n", "\n")

    def _shown(self, each: Field) -> object:
        value = self.initial.get(each.name, _schemas(self.model)[each.name].get("default"))
        match each.widget:
            case "checkbox":
                return bool(value)
            case "checkboxes":
                return [str(item) for item in value or ()]
            case "lines":
                return "\n".join(map(str, value or ()))
            case "json":
                return json.dumps(value, indent=2, ensure_ascii=False) if value else ""
        return "" if value is None else str(value)


@contextmanager
def about(name: str) -> Iterator[None]:
    """Puts a refusal that names no field beside this one."""
    try:
        yield
    except Invalid:
        raise
    except Refusal as refusal:
        raise Invalid({name: str(refusal)}) from None


def _digest(value: object) -> str:
    return digest(*sorted(value) if isinstance(value, list) else [str(value).replace("\r\n", "\n").strip()])[:16]


def _parsed(each: Field, typed: str) -> object:
    if each.widget == "lines":
        return [line.strip() for line in typed.splitlines() if line.strip()]
    if each.widget == "json":
        try:
            return json.loads(typed)
        except ValueError, RecursionError:
            raise Invalid({each.name: "must be valid JSON"}) from None
    return typed
