"""Our own stand-ins, for APIs whose real server cannot run in the lab."""
