"""Draw text from rules: each method of a subclass is one, and `<rule>` stands for its result."""

import random
import re


class Grammar:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.depth = 0

    def pick(self, *choices):
        """One of the choices, with each <rule> in it expanded."""
        return re.sub(r"<([a-z_]+)>", self.expand, self.random.choice(choices))

    def expand(self, found):
        self.depth += 1
        try:
            return getattr(self, found[1])()
        finally:
            self.depth -= 1
