from annotator.settings import *  # noqa: F403
from annotator.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.sample_jobs"]
