"""What PyInstaller cannot see for itself."""

hiddenimports = ["ecsflock._public"]  # imported on first use
module_collection_mode = "py"  # numba finds and dates its cache by the source files
