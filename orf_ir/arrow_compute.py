"""Arrow's compute functions, under the names and arguments that they have in `pyarrow.compute`.

That module writes a docstring for each of 300 functions as it loads, which is a sixth of a command's start. An array's
own `cast` and `dictionary_encode` load it too.
"""

from collections.abc import Callable
from typing import Any

from pyarrow import _compute


def __getattr__(name: str) -> Callable[..., Any]:
    if name.startswith("_"):
        raise AttributeError(name)
    function = _compute.get_function(name)
    arity = None if function.arity is Ellipsis else function.arity

    def call(*given: Any, **named: Any) -> Any:
        extra = given[arity:] if arity else ()
        options = getattr(_compute, function._doc.options_class)(*extra, **named) if extra or named else None
        return function.call(given[:arity], options)

    globals()[name] = call
    return call
