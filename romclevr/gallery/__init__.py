"""A gallery of a dataset that opens from disk, with no server or network."""

from romclevr.gallery.site import page_path, write_gallery
from romclevr.gallery.viewing import open_in_browser, refreshed_gallery

__all__ = ["open_in_browser", "page_path", "refreshed_gallery", "write_gallery"]
