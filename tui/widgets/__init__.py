"""The few Textual pieces that every screen is made of."""
