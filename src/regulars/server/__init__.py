"""The HTTP service and its console. They call `Memory` and the state store, and hold no rules of memory."""

from regulars.server.app import App, create_app
from regulars.server.auth.keys import Key, Keys
from regulars.server.run import serve

__all__ = ["App", "Key", "Keys", "create_app", "serve"]
