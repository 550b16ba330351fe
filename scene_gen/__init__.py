"""Scenes: camera rigs, placement, visibility and the Blender adapter."""
