"""Steps that only bash can take, and the state that passes between them and the launcher."""
