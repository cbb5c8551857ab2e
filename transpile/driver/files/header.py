"""The old place of transpile.emit.header, until verify imports the new one."""

from transpile.emit.header import read_generated as read_generated
