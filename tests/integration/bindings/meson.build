# Other programs cannot load a library that is built for a sanitizer.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

integration_tests += 'bindings/test_examples.py'
if have_introspection
  integration_tests += 'bindings/test_python.py'
endif
