"""Our own template files. docs/templates.md describes the language."""

import ast
import re
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from question_gen.templates.model import HYPERNYM, Builder, Description, Template, TemplateError, Wording
from question_gen.templates.phrases import STYLES, NounPhraseBlank, WordBlank
from question_gen.templates.text import parse_text
from vqa_core.errors import UserError, suggest
from vqa_core.files import read_yaml, refuse_newer
from vqa_core.programs.facts import RELATION, VIEW, Vocabulary
from vqa_core.programs.functions import OBJECT, Function
from vqa_core.records import Taxonomy
from vqa_core.settings import Settings

FORMAT_VERSION = 1

_NOTHING = "object"  # the form with no word of its own
_DEFAULT_FORMS = ["class", HYPERNYM, "color", "color class", f"color {HYPERNYM}"]
_LONGEST_PROGRAM = 2_000  # characters

_Forms = Annotated[
    list[str],
    BeforeValidator(lambda forms: re.split("[,;]", forms) if isinstance(forms, str) else forms),
    Field(min_length=1),
]
_Texts = Annotated[
    list[str], BeforeValidator(lambda text: [text] if isinstance(text, str) else text), Field(min_length=1)
]


class _Entry(Settings):
    name: str
    program: str = Field(max_length=_LONGEST_PROGRAM)
    text: _Texts
    describe: dict[str, _Forms] = Field(default_factory=dict)
    type: str | None = None
    weight: float = Field(1.0, gt=0, le=1000)


class _File(Settings):
    format_version: int = FORMAT_VERSION
    describe: dict[str, _Forms] = Field(default_factory=dict)
    templates: list[Any] = Field(min_length=1)


def read_templates(
    path: Path, functions: Mapping[str, Function], vocabulary: Vocabulary, taxonomy: Taxonomy
) -> list[Template]:
    values = read_yaml(path)
    refuse_newer(path, values, FORMAT_VERSION)
    file = _File.parse({"templates": values} if isinstance(values, list) else values, str(path))
    templates = []
    for number, values in enumerate(filter(None, file.templates), start=1):
        name = values.get("name") if isinstance(values, dict) else None
        where = f"{path}, template {name!r}" if name else f"{path}, template {number}"
        entry = _Entry.parse(values, where)
        try:
            reader = _Reader(Builder(functions, vocabulary), file.describe | entry.describe, taxonomy)
            templates.append(reader.template(entry, str(path)))
        except UserError as error:
            raise UserError(f"{where}: {error}") from error
    return templates


class _Reader:
    """Reads one template. Slot names are told apart without regard to case."""

    def __init__(self, builder: Builder, forms: dict[str, list[str]], taxonomy: Taxonomy) -> None:
        self._builder, self._taxonomy = builder, taxonomy
        self._forms = {name.upper(): listed for name, listed in forms.items()}
        self._referents: dict[str, int] = {}  # by the expression that finds them

    def template(self, entry: _Entry, source: str) -> Template:
        builder = self._builder
        try:
            expression = ast.parse(" ".join(entry.program.split()), mode="eval").body
        except (SyntaxError, ValueError) as error:
            raise TemplateError(
                f"the program '{entry.program}' is not a call such as count(all(X)). Check its brackets."
            ) from error
        self._node(expression)
        implied_type = builder.question_type()
        if unused := {name.upper() for name in entry.describe} - builder.descriptions.keys():
            raise TemplateError(f"'describe' names {min(unused)}, which the program does not use")
        may_coincide = builder.nodes[-1].function.name == "equal_object"
        return Template(
            name=entry.name,
            source=source,
            type=entry.type or implied_type,
            nodes=tuple(builder.nodes),
            slots=tuple(builder.slots),
            descriptions=tuple(builder.descriptions.values()),
            different=() if may_coincide else tuple(combinations(self._referents.values(), 2)),
            wordings=tuple(map(self._wording, entry.text)),
            fixed_text=re.sub(r"\{.*?\}", " ", " ".join(entry.text)),
            weight=entry.weight,
        )

    def _node(self, expression: ast.expr) -> int:
        if isinstance(expression, ast.Name) and expression.id.lower() == "scene":
            return self._builder.add("scene")
        if (
            not isinstance(expression, ast.Call)
            or not isinstance(expression.func, ast.Name)
            or expression.keywords
        ):
            raise TemplateError(f"'{ast.unparse(expression)}' stands where a call or 'scene' should")
        name, arguments = expression.func.id.lower(), expression.args
        node = self._described(name, arguments) if name in ("the", "all") else self._call(name, arguments)
        if self._builder.nodes[node].function.output == OBJECT:
            self._referents.setdefault(ast.dump(expression).upper(), node)
        return node

    def _described(self, name: str, arguments: list[ast.expr]) -> int:
        if len(arguments) not in (1, 2) or not isinstance(arguments[0], ast.Name):
            raise TemplateError(
                f"'{name}' takes a description's name and perhaps a set: {name}(X) or {name}(X, set)"
            )
        source = self._node(arguments[1]) if len(arguments) == 2 else self._builder.add("scene")
        slot_name = arguments[0].id.upper()
        node = self._builder.describe(source, slot_name, self._description(slot_name))
        return self._builder.add("unique", [node]) if name == "the" else node

    def _call(self, name: str, arguments: list[ast.expr]) -> int:
        function = self._builder.function(name)
        if len(arguments) != len(takes := function.inputs + function.values):
            raise TemplateError(f"'{name}' takes ({', '.join(takes)}), but has {len(arguments)} argument(s)")
        split = len(function.inputs)
        inputs = [self._node(argument) for argument in arguments[:split]]
        return self._builder.add(name, inputs, list(map(self._value, arguments[split:], function.values)))

    def _value(self, argument: ast.expr, kind: str) -> int:
        if isinstance(argument, ast.Constant):
            return self._builder.fixed(str(argument.value), kind)
        if not isinstance(argument, ast.Name):
            raise TemplateError(f"'{ast.unparse(argument)}' stands where a slot or a quoted {kind} should")
        name = argument.id.upper()
        if argument.id in self._builder.vocabulary[kind]:
            return self._builder.fixed(argument.id, kind)
        slot = self._builder.slot(name, kind)
        if kind not in (RELATION, VIEW):
            forms = (("class",), (HYPERNYM,)) if kind == "class" else ((kind,),)
            self._builder.descriptions[name] = Description((slot,), forms)
        return slot

    def _description(self, name: str) -> Description:
        known = [*self._builder.vocabulary.keys() - {RELATION, VIEW}, HYPERNYM, _NOTHING]
        forms = []
        for form in filter(str.strip, self._forms.get(name, _DEFAULT_FORMS)):
            parts = ["color" if part == "colour" else part for part in form.lower().split()]
            if unknown := set(parts) - set(known):
                raise TemplateError(
                    f"{name} is described by '{min(unknown)}', which no object has. "
                    f"{suggest(min(unknown), known)}"
                )
            if {"class", HYPERNYM} <= set(parts):
                raise TemplateError(f"the form '{form}' of {name} has two nouns. Put a comma between forms.")
            forms.append({"class" if part == HYPERNYM else part: part for part in parts if part != _NOTHING})
        if not forms:
            raise TemplateError(f"'describe' lists no form for {name}")
        # The longest form sets the order of the adjectives, and the noun comes last.
        in_order = dict.fromkeys(kind for form in sorted(forms, key=len, reverse=True) for kind in form)
        kinds = sorted(in_order, key=lambda kind: kind == "class")
        slots = tuple(self._builder.slot(f"{name}.{kind}", kind) for kind in kinds)
        return Description(slots, tuple(tuple(form.get(kind, "") for kind in kinds) for form in forms))

    def _wording(self, text: str) -> Wording:
        wording = parse_text(text, "{}", self._blank)
        needed = {name.partition(".")[0] for name in self._builder.named_slots}
        if missing := needed - wording.certain_blanks(lambda blank: blank.name):  # type: ignore[attr-defined]
            raise TemplateError(
                f"the text '{text}' does not always say {{{min(missing)}}}, which the program uses"
            )
        return wording

    def _blank(self, blank: str) -> Wording:
        builder = self._builder
        style, _, name = blank.strip().rpartition(" ")
        style, name = style.strip().lower(), name.upper()
        if style not in STYLES:
            raise TemplateError(
                f"'{{{blank}}}' is no blank. Use {{X}}, {{the X}}, {{a X}}, {{any X}} or {{plural X}}."
            )
        slot = builder.named_slots.get(name)
        if slot is not None and not style and builder.slots[slot].kind != "class":
            return WordBlank(name, slot, builder.slots[slot].kind, self._taxonomy)
        if name not in builder.descriptions:
            raise TemplateError(f"the text has '{{{blank}}}', but the program describes no object as {name}")
        kinds = {slot: builder.slots[slot].kind for slot in builder.descriptions[name].slots}
        adjectives = tuple((slot, kind) for slot, kind in kinds.items() if kind != "class")
        noun = next((slot for slot, kind in kinds.items() if kind == "class"), None)
        return NounPhraseBlank(name, style, adjectives, noun, self._taxonomy)
