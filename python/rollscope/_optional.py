"""The packages that only some calls need."""

import importlib


def require(package: str, purpose: str) -> None:
    try:
        importlib.import_module(package)
    except ModuleNotFoundError as error:
        if error.name != package:
            raise
        raise ModuleNotFoundError(f"{purpose} needs {package}. Install it: pip install {package}", name=package) from None
