"""One module for each subject. Its `urlpatterns` join the site, and its `LINKS` and `PANELS` join the layout."""
