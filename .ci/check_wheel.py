"""Install the wheel and the checkout's git URL, and use each as a locked-down server would.

An install is outside the checkout and read-only, PATH is empty and no home can be written to.
Give requirements, such as the path of a wheel, to check those in their place.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
# Root writes whatever the permission bits say, until it gives up its capabilities. Becoming another
# user would do too, but that user may be unable to read a Python that is installed in root's home.
WITHOUT_PRIVILEGES = ["--bounding-set=-all", "--inh-caps=-all", "--no-new-privs"]


def main(*requirements):
    with tempfile.TemporaryDirectory() as temporary:
        folder, installs = Path(temporary), []
        for requirement in requirements or [build_wheel(folder), *git_url()]:
            installs.append(install(requirement, folder / f"install-{len(installs)}", installs[:1]))
        run("chmod", "-R", "a-w", *installs)
        try:
            with ThreadPoolExecutor() as pool:  # side by side, since each compiles its kernels
                list(pool.map(use, installs))
        finally:
            run("chmod", "-R", "u+w", *installs)
    print("Every install works.")


def install(requirement, prefix, lenders):
    """A new environment. To save time, it takes its dependencies from any `lenders`."""
    venv.create(prefix, symlinks=True)
    alone = ["--no-deps"] if lenders else []
    run(*PIP, "--python", prefix / "bin" / "python", "install", "--no-compile", *alone, requirement)
    for lender in lenders:
        (site_packages(prefix) / "lent.pth").write_text(str(site_packages(lender)))
    return prefix


def use(prefix):
    with tempfile.TemporaryDirectory() as work:
        shutil.copy(ROOT / ".ci" / "use_install.py", work)
        command = [*unprivileged(), prefix / "bin" / "python", "use_install.py"]
        run(*command, cwd=work, env=bare_environment(prefix))


def site_packages(prefix):
    return next(prefix.glob("lib/python*/site-packages"))


def git_url():
    """That of the last commit. A copy of the source without its history has none."""
    if (ROOT / ".git").exists():
        return [f"git+{ROOT.as_uri()}"]
    print("This is not a git checkout, so only the wheel is checked.")
    return []


def build_wheel(folder):
    """By way of the source distribution, so that a file left out of either is noticed."""
    run(sys.executable, "-m", "build", "--quiet", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def unprivileged():
    if os.geteuid() != 0:
        return []
    if not (setpriv := shutil.which("setpriv")):
        sys.exit("as root, this check needs setpriv from util-linux; or run it as another user")
    return [setpriv, *WITHOUT_PRIVILEGES]


def bare_environment(home):
    loader = {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}
    return {"PATH": "", "HOME": str(home), **loader}


def run(*command, **options):
    subprocess.run(command, check=True, **options)


if __name__ == "__main__":
    main(*sys.argv[1:])
