"""TEMPORARY: the model is now in _model/."""

from .._model.capabilities import PlatformCapabilities as PlatformCapabilities  # TEMPORARY
from .._model.capabilities import ProviderCapabilities as ProviderCapabilities  # TEMPORARY
from .._model.cluster import Cluster as Cluster  # TEMPORARY
from .._model.extras import ExtraFlow as ExtraFlow  # TEMPORARY
from .._model.extras import ExtraRecord as ExtraRecord  # TEMPORARY
from .._model.installer import InstallerSettings as InstallerSettings  # TEMPORARY
from .._model.networks import ClusterProxy as ClusterProxy  # TEMPORARY
from .._model.networks import Endpoints as Endpoints  # TEMPORARY
from .._model.networks import MachineNetwork as MachineNetwork  # TEMPORARY
from .._model.networks import Networks as Networks  # TEMPORARY
from .._model.networks import PodNetwork as PodNetwork  # TEMPORARY
from .._model.node import CLUSTER_ROLES as CLUSTER_ROLES  # TEMPORARY
from .._model.node import COMPUTE_ROLES as COMPUTE_ROLES  # TEMPORARY
from .._model.node import ETCD_ROLES as ETCD_ROLES  # TEMPORARY
from .._model.node import ROLES as ROLES  # TEMPORARY
from .._model.node import Node as Node  # TEMPORARY
from .._model.sections import FailureDomain as FailureDomain  # TEMPORARY
from .._model.sections import PlatformChoice as PlatformChoice  # TEMPORARY
from .._model.sections import Section as Section  # TEMPORARY
