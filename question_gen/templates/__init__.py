"""Finding and loading templates."""

from collections.abc import Iterable
from pathlib import Path

from question_gen.templates import yaml_format
from question_gen.templates.model import Template
from vqa_core.errors import UserError, suggest
from vqa_core.programs.facts import RELATION, VIEW, Vocabulary
from vqa_core.programs.functions import functions_for
from vqa_core.records import Taxonomy

PACKS = {folder.name: folder for folder in sorted((Path(__file__).parent / "packs").iterdir())}
MOST_TEMPLATES = 2_000


def template_files(source: str) -> list[Path]:
    """The YAML files of a pack's name, a file or a folder."""
    path = PACKS.get(source) or Path(source).expanduser()
    if not path.exists():
        raise UserError(
            f"'{source}' is neither a file, a folder nor a template pack. {suggest(source, PACKS)}"
        )
    candidates = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    files = [file for file in candidates if file.suffix.lower() in (".yaml", ".yml") or file == path]
    if not files:
        raise UserError(f"{path} holds no .yaml templates. (CLEVR's JSON ones go with a CLEVR scenes file.)")
    return files


def load_templates(sources: Iterable[str], vocabulary: Vocabulary, taxonomy: Taxonomy) -> list[Template]:
    functions = functions_for(vocabulary.keys() - {RELATION, VIEW})
    by_name: dict[str, Template] = {}
    first_of_type: dict[str, Template] = {}
    for path in dict.fromkeys(file for source in sources for file in template_files(source)):
        for template in yaml_format.read_templates(path, functions, vocabulary, taxonomy):
            where = f"{path}, template '{template.name}'"
            if (namesake := by_name.setdefault(template.name, template)) is not template:
                raise UserError(
                    f"{where}: {namesake.source} has a template of that name already. Rename one."
                )
            if (
                first := first_of_type.setdefault(template.type, template)
            ).answer_kind != template.answer_kind:
                raise UserError(
                    f"{where}: its answers are of another kind than those of '{first.name}', "
                    f"so the two cannot share the type '{template.type}'."
                )
            if len(by_name) > MOST_TEMPLATES:
                raise UserError(f"{where}: that is over the limit of {MOST_TEMPLATES:,} templates.")
    return list(by_name.values())
