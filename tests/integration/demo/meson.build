if build_demo
  integration_tests += 'demo/test_demo.py'
  if is_variable('perfqd')
    integration_tests += 'demo/test_demo_bus.py'
  endif
endif
