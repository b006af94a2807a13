import pytest

from svmhtk.bundled import english_dictionary_path
from svmhtk.lexicon.pronouncer import Pronouncer


@pytest.fixture(scope="session")
def english():
    return Pronouncer(english_dictionary_path(), language="en")
