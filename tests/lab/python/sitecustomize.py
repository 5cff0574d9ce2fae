"""Each Python of the tests loads this first, on the controller and on hosts. It only saves CPU time."""

import _imp
import atexit
import gc
import marshal
import os
import sys
import zipimport

COMPILED = os.path.join(sys.pycache_prefix or "/var/cache", "compiled")


def compile_once(source, filename, mode, **options):
    """Compile through a cache, for the importers of a module's payload and of collections, which keep no bytecode."""
    from importlib.util import source_hash  # which differs between versions of Python

    path = f"{COMPILED}/{source_hash(source.encode() if isinstance(source, str) else source).hex()}.pyc"
    try:
        with open(path, "rb") as file:
            code = marshal.loads(file.read())
        _imp._fix_co_filename(code, filename)
    except (OSError, EOFError):
        code = compile(source, filename, mode, **options)
        store(code, path)
    return code


def store(code, path):
    draft = f"{path}.{os.urandom(8).hex()}"
    try:
        os.makedirs(COMPILED, exist_ok=True)
        with open(draft, "wb") as file:
            marshal.dump(code, file)
        os.replace(draft, path)
    except OSError:
        pass  # not every user may write there


def keep_bytecode(module):
    module.compile = compile_once


def remember_introspection(module):
    """Cache how firewalld describes its D-Bus objects, which is most of its work for each `firewall-cmd`."""

    def remembering(describe):
        known = {}

        def described(subject, xml, interface, *more):
            key = (type(subject), xml, interface)
            if key not in known:
                known[key] = describe(subject, xml, interface, *more)
            return known[key]

        return described

    module.dbus_introspection_add_properties = remembering(module.dbus_introspection_add_properties)
    module.dbus_introspection_add_deprecated = remembering(module.dbus_introspection_add_deprecated)


class AfterImport:
    ADJUSTMENTS = {
        "ansible.utils.collection_loader._collection_finder": keep_bytecode,
        "firewall.dbus_utils": remember_introspection,
    }

    def find_spec(self, name, path, target=None):
        if name not in self.ADJUSTMENTS:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (execute(module), self.ADJUSTMENTS[name](module))
        return spec


keep_bytecode(zipimport)
sys.meta_path.insert(0, AfterImport())
gc.set_threshold(100_000)  # most processes end before they have garbage worth looking for
atexit.register(gc.freeze)  # or the exit looks through every object, several times
os.register_at_fork(after_in_child=gc.freeze)  # a collection would copy the parent's pages
