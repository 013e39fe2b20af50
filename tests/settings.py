import atexit
import os
import shutil
import tempfile
import uuid

from tests.environment import POSTGRESQL, SHARED, is_setting

for _name in list(filter(is_setting, os.environ)):
    del os.environ[_name]
_folder = os.environ["WILLOW_DATA_DIR"] = tempfile.mkdtemp(prefix="willow-test-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
if SHARED:
    os.environ["DATABASE_URL"] = POSTGRESQL

from willow.settings import *  # noqa: E402, F403
from willow.settings import DATABASES  # noqa: E402

if SHARED:
    DATABASES["default"]["TEST"] = {"NAME": f"willow_test_{uuid.uuid4().hex[:12]}"}
else:
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
