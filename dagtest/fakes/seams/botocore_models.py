"""Every AWS hook makes a new botocore session, which would read the same service models from disk again."""

from typing import Any

from dagtest.fakes.seams.switch import patches

_results: dict[tuple[Any, ...], Any] = {}
_LOADER = "botocore.loaders:Loader"


@patches.wraps(f"{_LOADER}.list_available_services", f"{_LOADER}.load_service_model", f"{_LOADER}.load_data_with_path")
def _shared(_fakes: Any, original: Any, loader: Any, args: Any, kwargs: Any) -> Any:
    key = (original.__name__, tuple(loader.search_paths), args, tuple(kwargs.items()))
    if key not in _results:
        _results[key] = original(*args, **kwargs)
    return _results[key]
