"""Puts pip into one of ansible-test's environments, with the copy that Python brings."""

import subprocess
import sys

subprocess.run([sys.executable, "-m", "ensurepip"], check=True)
wanted = [word for word in sys.argv[1:] if word.startswith("pip==")]
subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *(wanted or ["pip"])], check=True)
