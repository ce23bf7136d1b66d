"""What happens on the site, as numbered events: finding them, logging them and sending them."""
