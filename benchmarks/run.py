"""Run every benchmark, or those named, one after another and each in a process of its own.

Leave the machine idle meanwhile. Most need the real recordings: set SURGEME_DATA.
"""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent

if __name__ == "__main__":
    every = sorted({path.stem for path in HERE.glob("*.py")} - {"run", "harness"})
    failed = []
    for name in sys.argv[1:] or every:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run([sys.executable, HERE / f"{name}.py"], check=False).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
