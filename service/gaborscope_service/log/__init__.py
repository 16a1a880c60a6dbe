"""The shot log: one SQLite file under GABORSCOPE_HOME. Nothing in this package knows HTTP."""
