"""The workings of `Kinds`: how unevenly kinds are sighted, and what more sampling would find."""
