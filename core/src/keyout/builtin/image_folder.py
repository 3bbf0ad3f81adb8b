"""The loader for folders of images."""

from ..components import Loader


class ImageFolder(Loader):
    pass
