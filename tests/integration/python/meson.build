# Other programs cannot load a library that is built for a sanitizer.
if build_python and get_option('b_sanitize') == 'none'
  integration_tests += ['python/test_following.py', 'python/test_middleware.py']
  if build_sqlite and is_variable('perfqd') and is_variable('perfqctl')
    integration_tests += 'python/test_servers.py'
  endif
endif
