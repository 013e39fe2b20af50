"""Those who follow meetings as they go on: bridges and open pages."""
