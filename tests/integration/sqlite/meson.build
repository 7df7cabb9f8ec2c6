if build_sqlite
  integration_tests += 'sqlite/test_sqlite.py'
  if is_variable('perfqd')
    integration_tests += 'sqlite/test_sqlite_bus.py'
  endif
endif
