import random
import re
import subprocess
import sys

from tests.installation import ROOT, Installation


def test_the_script_in_the_docs_drives_a_whole_study(tmp_path):
    chance = random.Random(0)
    words = ["bus", "tea", "late", "park", "work", "cold", "home", "dog", "music", "lunch", "school", "shop"]
    posts = {" ".join([*chance.sample(words, 6), chance.choice(["rain", "sun"])]) for _ in range(300)}
    (tmp_path / "posts.csv").write_text("text\n" + "\n".join(sorted(posts)))
    [script] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "api.md").read_text(), re.S)
    with Installation(tmp_path / "home") as site:
        site.serve()
        site.run("createsuperuser", "--no-input", "--username", "admin", "--email", "admin@example.org")
        environment = site.environment | {
            "TALLYLOOP_API": f"{site.url}/api/",
            "TALLYLOOP_TOKEN": site.run("token", "admin"),
        }
        done = subprocess.run(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
    assert done.returncode == 0, done.stderr
    counts = [int(count) for count in re.findall(r"(?:yes|no) +(\d+)$", done.stdout, re.M)]
    assert "consensus" in done.stdout and "model" in done.stdout
    assert sum(counts) == len(posts)
