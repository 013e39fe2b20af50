"""The fault run: meetings go through real processes while everything around them breaks."""
