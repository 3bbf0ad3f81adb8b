from keyout import Loader, Metric, Model, hookimpl


@hookimpl
def keyout_loaders() -> dict[str, type[Loader]]:
    from .records import Uci

    return {"uci": Uci}


@hookimpl
def keyout_models() -> dict[str, type[Model]]:
    from .fail_safe import FailSafe
    from .id3 import Id3

    return {"id3": Id3, "fail_safe": FailSafe}


@hookimpl
def keyout_metrics() -> dict[str, Metric]:
    from .metrics import METRICS

    return METRICS
