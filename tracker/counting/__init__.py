"""How many came: lines and zones while a site runs, and the tables made from its store."""
