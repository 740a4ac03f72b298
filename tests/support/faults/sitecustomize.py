"""Changes what every Python process of a test run meets.

FAULTS names a JSON file that maps a pattern for a path to a shell command. Each runs once, just
before such a file appears, in whichever process writes it. STANDIN_GPUS names the folder of
standin_gpus.py, and turns the GPUs that a job was given into stand-in cards.
"""

import atexit
import json
import os
import re
import subprocess
import sys
from pathlib import Path

if "FAULTS" in os.environ:
    plan = Path(os.environ["FAULTS"])
    faults = json.loads(plan.read_text())

    def before_rename(event, arguments):
        if event != "os.rename":
            return
        for number, (pattern, command) in enumerate(faults.items()):
            if re.search(pattern, str(arguments[1])):
                try:
                    plan.with_name(f"{plan.name}.fired{number}").touch(exist_ok=False)
                except FileExistsError:
                    continue
                subprocess.run(command, shell=True)

    sys.addaudithook(before_rename)

if "STANDIN_GPUS" in os.environ and int(os.environ.get("BELIEFPROBE_GPUS", "0")):
    sys.path.append(os.environ["STANDIN_GPUS"])
    import standin_gpus

    # On seeing a card, it would call into parts of torch that a CPU build lacks.
    sys.modules["bitsandbytes"] = None

    cards = standin_gpus.gpus(len(os.environ["CUDA_VISIBLE_DEVICES"].split(",")))
    cards.__enter__()
    atexit.register(cards.__exit__, None, None, None)
