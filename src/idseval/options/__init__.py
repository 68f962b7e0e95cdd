"""Each option, declared and parsed once. Importing the declarations loads no numerical library."""
