"""Search by photo: from a picture to the stored identities that look like what it shows."""
