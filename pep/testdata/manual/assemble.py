"""Makes programs of the manual's examples: `assemble.py FOLDER`.

An example's fence names a file here, whose line EXAMPLE it replaces. Each program must print path.forbidden.
"""

import re
import sys
from pathlib import Path

HERE = Path(__file__).parent
PAGES = ["README.md", "docs/connect/python.md", "docs/connect/typescript.md", "docs/connect/api.md"]
MAX_LINES = 5

for page in PAGES:
    text = (HERE.parents[2] / page).read_text()
    for language, name, example in re.findall(r"(?ms)^```(python|ts|js|go)\b ?(\S*)\n(.*?)^```$", text):
        if not (HERE / name).is_file():
            sys.exit(f"{page}: name a file of {HERE} in the fence of this example:\n{example}")
        if len([line for line in example.splitlines() if line]) > MAX_LINES:
            sys.exit(f"{page}: {name} has over {MAX_LINES} lines")
        before, after = re.split(r"(?m)^\s*(?:#|//) EXAMPLE$", (HERE / name).read_text())
        program = Path(sys.argv[1], language, f"{Path(page).stem.lower()}_{name}")
        program.parent.mkdir(exist_ok=True)
        program.write_text(f"{before}\n{example.replace('/tmp/', f'{sys.argv[1]}/')}{after}")
