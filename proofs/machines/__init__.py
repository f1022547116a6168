"""The machines, functions and second opinions that the claims on ranks and compilation use."""
