"""Looking back at a run: its identities, their journeys, the footage, and reports to hand over."""
