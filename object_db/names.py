"""The spellings of model names and of words."""

import re
import unicodedata

MESH_SUFFIXES = (".obj", ".glb", ".gltf", ".dae", ".ply", ".stl")  # the best format first
ARCHIVE_SUFFIXES = (".tgz", ".tar.gz", ".tar", ".tar.bz2", ".tar.xz", ".zip")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tga", ".bmp", ".tif", ".tiff", ".webp")


def without_suffix(name: str, suffixes: tuple[str, ...]) -> str:
    return next((name[: -len(suffix)] for suffix in suffixes if name.lower().endswith(suffix)), name)


def model_name(text: str) -> str:
    """A file's name, less anything that a shell or a spreadsheet would act on."""
    return re.sub(r"[^\w.-]+", "_", unicodedata.normalize("NFC", text)).strip("-._") or "model"


def name_key(name: str) -> str:
    """Equal for the ways in which people write one model's name: "Red Mug", "red_mug", "red-mug.obj"."""
    words = re.split(r"[-._]+", model_name(without_suffix(name.strip(), MESH_SUFFIXES)).casefold())
    return "_".join(word.lstrip("0") or "0" for word in words)  # spreadsheets turn 007 into 7


def plain_word(text: str) -> str:
    """A class, colour or attribute value in lower case, with single spaces and a straight apostrophe."""
    text = unicodedata.normalize("NFKC", text).replace("_", " ").replace("\u2019", "'")
    return " ".join(text.lower().split()).rstrip(".")


def word_list(text: str) -> list[str]:
    """The words of a cell such as "red; white". "none" stands for no word."""
    return [word for part in re.split(r"[,;/|]", text) if (word := plain_word(part)) not in ("", "none")]
