"""Run the named areas, or all, each in a process of its own. The output is the tables of docs/speed.md."""

import os
import platform
import subprocess
import sys
from importlib.metadata import version

AREAS = ("serving", "page", "files", "interfaces", "validation", "learning", "fitting")
LIBRARIES = ("fastapi", "uvicorn", "pydantic", "numpy", "polars", "scipy", "scikit-learn", "pandas")

print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
print(", ".join(f"{name} {version(name)}" for name in LIBRARIES))
# Start-up is timed as users have it, from cached bytecode.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
failed = []
for area in sys.argv[1:] or AREAS:
    print(f"\n## {area}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{area}"]).returncode:
        failed.append(area)
if failed:
    sys.exit(f"These areas failed: {', '.join(failed)}")
