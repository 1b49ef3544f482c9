"""Two real projects, as their releases hold them, each with the config that `init` proposes."""

import subprocess

from tests.builds.registry import DOWNLOADS, npm_packages
from tests.faults.rig import BOARDBOT


def files_of(name, folder):
    """The files of `click` or `minimist`, once `boardbot init` has run among them."""
    if name == "click":
        (release,) = (DOWNLOADS / "python").glob("click-*.tar.gz")
    else:
        release = npm_packages()["minimist"]["1.2.8"][1]
    folder.mkdir()
    subprocess.run(["tar", "-xzof", release, "-C", folder], check=True)
    (root,) = folder.iterdir()
    # A release lacks the repository's own .gitignore.
    (root / ".gitignore").write_text("__pycache__/\n.nyc_output/\ncoverage/\n")
    return initialised(root)


def initialised(root):
    argv = [BOARDBOT, "init", "--auto-start", "--label-prefix", ""]
    subprocess.run(argv, cwd=root, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    files = [path for path in root.rglob("*") if path.is_file()]
    return {str(path.relative_to(root)): path.read_bytes() for path in files}
