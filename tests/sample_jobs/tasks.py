import os
import signal
import time
from pathlib import Path

from labeling.jobs.registry import job
from models_ml.errors import InputError


@job("sample.wait", "Wait for a file", heavy=True)
def wait_for_file(progress, study_id, path):
    while not Path(path).exists():
        progress(0.5, f"process {os.getpid()}")
        time.sleep(0.05)
    return {"message": "It came."}


@job("sample.killed", "Be killed, as for memory", heavy=True)
def be_killed(progress, study_id):
    os.kill(os.getpid(), signal.SIGKILL)


@job("sample.light", "Refuse or succeed")
def light(progress, study_id, refuse=False):
    progress.log("began")
    if refuse:
        raise InputError("row 3 is wrong")
