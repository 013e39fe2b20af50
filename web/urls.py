from web.layout import subjects

urlpatterns = [pattern for subject in subjects() for pattern in getattr(subject, "urlpatterns", ())]
