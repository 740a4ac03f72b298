"""Runs a shell command just before a chosen file appears, in whichever process writes it.

FAULTS names a JSON file that maps a pattern for the path to the command. Each fires once.
"""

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
