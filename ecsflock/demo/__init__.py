"""The demo window, which is also a workbench. Only `display` imports without the `demo` extra."""
