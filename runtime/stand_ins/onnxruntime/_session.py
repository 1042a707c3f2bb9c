from pathlib import Path

from ._models import MODELS
from ._runtime.ort.catalogue import Catalogue
from ._runtime.ort.session import Session

_CATALOGUE = Catalogue(MODELS, Path(__file__).with_name("_catalogue.json"))


class InferenceSession(Session):
    """Runs one of the models that were compiled into this package."""

    def _load(self, source, options, threads):
        return _CATALOGUE.load(source, options, threads)


def get_version_string():
    return _CATALOGUE.version


def get_build_info():
    return _CATALOGUE.build_info
