"""Images of scenes. Blender's Cycles traces the light, in a child process; nothing here imports bpy."""

from scene_gen.rendering.backend import Backend, check_backend, check_environments
from scene_gen.rendering.renderer import Renderer

__all__ = ["Backend", "Renderer", "check_backend", "check_environments"]
