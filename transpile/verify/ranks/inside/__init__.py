"""Stand-ins for the launchers, which run inside the sandbox.

They check the model and the rule packs, so they use neither, and import only the standard library.
tests/real holds them to the real launchers.
"""
