from django.db.backends.postgresql import base

from willow.backends.sharing import Sharing


class DatabaseWrapper(Sharing, base.DatabaseWrapper):
    pass
