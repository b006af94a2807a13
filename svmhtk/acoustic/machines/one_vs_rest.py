"""One-vs-rest machines."""

from typing import ClassVar

from svmhtk.acoustic.machines.per_class import PerClassMachine


class OneVsRestMachine(PerClassMachine):
    """A two-class SVM for each class, trained against all the other classes."""

    type: ClassVar[str] = "one-vs-rest"
