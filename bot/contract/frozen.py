"""Frozen dataclasses that cost little until they are used.

`dataclass` compiles six methods for each class as it is defined. With 200 classes, that was a third of the time that
`verify` and the hook take. Here five of them are shared, and `__init__` is compiled for the first instance.
"""

from dataclasses import Field, FrozenInstanceError, dataclass, field, fields, make_dataclass
from operator import attrgetter
from typing import Any, ClassVar, NoReturn, dataclass_transform


@dataclass_transform(frozen_default=True, field_specifiers=(field, Field))
class Frozen:
    """Each subclass is as if it had `@dataclass(frozen=True)`, but takes no `__post_init__`."""

    _kw_only: ClassVar[bool] = False
    _compared: ClassVar[Any]

    def __init_subclass__(cls, *, kw_only: bool = False) -> None:
        super().__init_subclass__()
        cls._kw_only = kw_only or cls._kw_only
        cls.__doc__ = cls.__doc__ or cls.__name__  # or else `dataclass` works one out from the signature
        dataclass(init=False, eq=False, repr=False, kw_only=cls._kw_only)(cls)
        cls._compared = attrgetter("__class__", *(part.name for part in _fields(cls) if part.compare))
        cls.__init__ = _first_init  # type: ignore[assignment, method-assign]

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return bool(self._compared(self) == self._compared(other))

    def __hash__(self) -> int:
        return hash(self._compared(self))

    def __repr__(self) -> str:
        shown = (f"{part.name}={getattr(self, part.name)!r}" for part in _fields(self) if part.repr)
        return f"{type(self).__qualname__}({', '.join(shown)})"

    def __setattr__(self, name: str, _value: object = None) -> NoReturn:
        raise FrozenInstanceError(f"cannot change the field {name!r}")

    __delattr__ = __setattr__


def _fields(owner: Any) -> tuple[Field[Any], ...]:
    return fields(owner)


def _first_init(self: Frozen, /, *args: object, **named: object) -> None:
    cls = type(self)
    parts = [(part.name, part.type, part) for part in _fields(cls)]
    twin = make_dataclass(cls.__name__, parts, namespace={"__doc__": cls.__doc__}, frozen=True, eq=False, repr=False)
    cls.__init__ = vars(twin)["__init__"]  # type: ignore[method-assign]
    cls.__init__(self, *args, **named)
