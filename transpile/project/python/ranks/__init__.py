"""How a Python program learns its rank: from variables, an option, a library or MPI."""
