"""The one way in which analysis reaches the files around a script. It reads, and runs nothing."""

from transpile.project.files import Project

__all__ = ["Project"]
