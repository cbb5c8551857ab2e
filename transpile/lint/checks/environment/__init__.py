"""Variables of accelerators and their libraries."""
