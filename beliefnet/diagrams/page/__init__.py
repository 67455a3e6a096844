"""A network to click on: one HTML file, whose script and style are in assets/."""
