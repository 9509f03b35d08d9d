"""Attributes that are checked whenever they are set: flocks' settings, components' fields, behaviors' parameters."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from itertools import pairwise
from typing import Any, ClassVar, Self, overload


class Attribute[Read, Written]:
    """`check` takes a value and a name for errors, and returns the value to keep. With none, it is read-only."""

    def __init__(self, check: Callable[[Any, str], Any] | None = None) -> None:
        self.check = check

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # Or the subclass's own docstring would hide that property.
        cls.__doc__ = vars(Attribute)["__doc__"]  # type: ignore[method-assign]

    def __set_name__(self, owner: type[HasAttributes], name: str) -> None:
        self.owner = owner
        self.name = name
        self.label = owner._label(name)
        self.index = -1  # among its owner's

    @overload
    def __get__(self, holder: None, owner: type) -> Self: ...
    @overload
    def __get__(self, holder: HasAttributes, owner: type) -> Read: ...
    def __get__(self, holder: HasAttributes | None, owner: type) -> Any:
        return self if holder is None else holder._get(self)

    def __set__(self, holder: HasAttributes, value: Written) -> None:
        holder._set(self, self.checked(value, holder._label(self.name)))

    def checked(self, value: Any, label: str | None = None) -> Any:
        label = label or self.label
        if self.check is None:
            raise AttributeError(f"{label} is read-only")
        return self.check(value, label)

    @property
    def __doc__(self) -> str | None:  # type: ignore[override]
        """Editors read the string that follows an attribute in its class. This gives the same to `help`."""
        try:
            [definition] = ast.parse(textwrap.dedent(inspect.getsource(self.owner))).body
        except OSError, TypeError:  # a frozen game has no source
            return None
        for statement, following in pairwise(getattr(definition, "body", [])):
            is_ours = ast.unparse(statement).split()[0].rstrip(":") == self.name
            if is_ours and isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant):
                return inspect.cleandoc(str(following.value.value))
        return None


class HasAttributes:
    """By default the values are kept on the object. Subclasses keep them elsewhere, or act on a change."""

    __slots__ = ()
    _attributes: ClassVar[dict[str, Attribute[Any, Any]]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        own = {name: each for name, each in vars(cls).items() if isinstance(each, Attribute)}
        cls._attributes = cls._attributes | own
        for name, attribute in own.items():
            attribute.index = list(cls._attributes).index(name)

    @classmethod
    def _label(cls, name: str) -> str:
        return f"{cls.__name__}.{name}"

    def _get(self, attribute: Attribute[Any, Any]) -> Any:
        try:
            return vars(self)[attribute.name]
        except KeyError:
            raise AttributeError(f"{attribute.label} has not been set") from None

    def _set(self, attribute: Attribute[Any, Any], value: Any) -> None:
        vars(self)[attribute.name] = value
