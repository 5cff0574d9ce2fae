"""The options of installer_manifests."""

from typing import Annotated

from ..._core.argument_spec import Option
from ..._core.options import ManifestsOptions


class InstallerFolderOptions(ManifestsOptions):
    path: Annotated[str, Option("The folder that you gave to C(openshift-install) as C(--dir).", is_path=True)]
