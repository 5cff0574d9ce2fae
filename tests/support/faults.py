from support.failing_proxy import EMPTY as EMPTY  # TEMPORARY
from support.failing_proxy import EXPIRED as EXPIRED  # TEMPORARY
from support.failing_proxy import HUNG as HUNG  # TEMPORARY
from support.failing_proxy import LOST as LOST  # TEMPORARY
from support.failing_proxy import OncePerKind as OncePerKind  # TEMPORARY
from support.failing_proxy import Proxy as Proxy  # TEMPORARY
from support.failing_proxy import is_a_write as is_a_write  # TEMPORARY
