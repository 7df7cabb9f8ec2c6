# Other programs cannot load a library that is built for a sanitizer.
if build_sqlite and get_option('b_sanitize') == 'none'
  integration_tests += ['sqlite/test_sqlite.py', 'sqlite/test_sqlite_work.py']
  if is_variable('perfqd')
    integration_tests += ['sqlite/test_preload.py', 'sqlite/test_sqlite_bus.py']
  endif
endif
