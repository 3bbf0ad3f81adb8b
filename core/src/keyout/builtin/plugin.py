from ..components import Loader, Model
from ..hooks import hookimpl
from ..metrics import Metric


@hookimpl
def keyout_loaders() -> dict[str, type[Loader]]:
    from .image_folder import ImageFolder
    from .table_loader import TableLoader

    return {"table": TableLoader, "images": ImageFolder}


@hookimpl
def keyout_models() -> dict[str, type[Model]]:
    from . import classical, trees
    from .calibrated import Calibrated
    from .characters.net import Net
    from .characters.profiles import Profiles

    return {
        "calibrated": Calibrated,
        "profiles": Profiles,
        "masked_net": Net,
        "lda": classical.Lda,
        "qda": classical.Qda,
        "logistic": classical.Logistic,
        "knn": classical.Neighbours,
        "tree": trees.Tree,
        "forest": trees.Forest,
    }


@hookimpl
def keyout_metrics() -> dict[str, Metric]:
    from .scores import METRICS

    return METRICS
