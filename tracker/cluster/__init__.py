"""Runs the cameras as Ray actors. Only `connection.connect` and what follows it import Ray."""
