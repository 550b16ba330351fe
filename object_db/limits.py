"""The largest inputs that an import takes. Each is several times what real scans need."""

from vqa_core.errors import UserError

ARCHIVE_BYTES = 50_000_000_000  # unpacked
ARCHIVE_MEMBERS = 200_000
ARCHIVE_EXPANSION = 200  # unpacked over packed size
ARCHIVE_FREE_BYTES = 100_000_000  # the expansion of an archive smaller than this, unpacked, is not checked
FILE_BYTES = 1_000_000_000
FACES = 10_000_000
TEXTURE_SIDE = 16_384
LABELS_BYTES = 20_000_000


def require_at_most(what: str, amount: int, limit: int, unit: str, cure: str) -> None:
    if amount > limit:
        raise UserError(f"{what} has {amount:,} {unit}, and the limit is {limit:,}. {cure}")


def require_few_faces(what: str, faces: int) -> None:
    require_at_most(what, faces, FACES, "faces", "Simplify the mesh first.")
