from shieldrec.compiled import compiled


def test_a_loop_is_compiled_where_no_cache_can_be_written():
    """Numba finds no place for the cache of a function without a file, as on a read-only install."""
    scope = {}
    exec(compile("def double(x):\n    return 2 * x", "/nowhere/module.py", "exec"), scope)
    assert compiled()(scope["double"])(21) == 42
