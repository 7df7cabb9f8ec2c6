if is_variable('perfqd') and is_variable('perfqctl')
  integration_tests += 'setup/test_setup.py'
endif
