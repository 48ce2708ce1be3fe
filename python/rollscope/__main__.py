"""`python -m rollscope`, for an environment whose scripts are not on the PATH."""

import os
import subprocess
import sys

from ._program import RollscopeError, find_program


def main() -> int:
    try:
        command = [find_program(), *sys.argv[1:]]
        if os.name == "posix":
            # The program takes this process's place, so that signals reach it directly.
            os.execv(command[0], command)
        return subprocess.call(command)
    except (RollscopeError, OSError) as error:
        print(f"rollscope: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
