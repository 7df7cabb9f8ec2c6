# The server cannot load a module that is built for a sanitizer.
if build_postgresql and get_option('b_sanitize') == 'none'
  integration_programs += perfq_postgresql
  integration_tests += [
    'postgresql/test_pg_names.py',
    'postgresql/test_pg_statements.py',
    'postgresql/test_pg_views.py',
  ]
  if is_variable('perfqd') and is_variable('perfqctl')
    integration_tests += 'postgresql/test_pg_bus.py'
  endif
endif
