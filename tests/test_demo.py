import re
import subprocess
import sys

import pytest

from tests.agent import plain_environment


@pytest.mark.slow
def test_the_demo_tells_its_story_whatever_the_environment_says(tmp_path):
    environment = plain_environment(COLUMNS="100", CHECKPOINT_DATABASE_URL="sqlite:///real.db", CHECKPOINT_APP_ID="x")
    done = subprocess.run(
        [sys.executable, "-m", "bot", "demo"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert re.findall(
        r"(?:Blocked|Waiting): [\w ]+\w|The fix is proven: \S+ failed|Merge refused|✅ Accepted(?= {2})|Merged"
        r"|@copilot Checkpoint found|@maya, over to you|Sent back once",
        done.stdout,
    ) == [
        "Waiting: sent back to the agent",
        "Merge refused",
        "@copilot Checkpoint found",
        "@maya, over to you",
        "The fix is proven: test_prices.Rounding::test_rounds_half_up failed",
        "Sent back once",
        "Merged",
        "Blocked: 1 file outside scope",
        "Merge refused",
        "Blocked: the tests on record are for another commit",
        "Merge refused",
        "Waiting: maya sent it back to the agent",
        "Merge refused",
        "Blocked: main has moved",
        "Sent back once",
        "Merge refused",
        "✅ Accepted",
        "Sent back once",
        "Merged",
    ]
    assert list(tmp_path.iterdir()) == []
