"""Decide what each shell variable becomes, before any code is made."""
