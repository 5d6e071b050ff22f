"""The real settings, in a scratch data folder. TALLYLOOP_TEST_DATABASE_URL and TALLYLOOP_TEST_REDIS_URL move them."""

import atexit
import os
import shutil
import tempfile

scratch = tempfile.mkdtemp(prefix="tallyloop-tests-")
atexit.register(shutil.rmtree, scratch, ignore_errors=True)
os.environ.update(
    TALLYLOOP_HOME=scratch,
    TALLYLOOP_URL="",
    DATABASE_URL=os.environ.get("TALLYLOOP_TEST_DATABASE_URL", ""),
    REDIS_URL=os.environ.get("TALLYLOOP_TEST_REDIS_URL", ""),
)

from annotator.settings import *  # noqa: E402, F403
from annotator.settings import DATABASES  # noqa: E402

if not os.environ["DATABASE_URL"]:
    # A file, as in production, so that threads and child processes share it.
    DATABASES["default"]["TEST"] = {"NAME": DATABASES["default"]["NAME"]}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
