# The tests build these parts again from the sources, so they need the same packages.
if have_vapi and build_sqlite and build_demo and build_ctl and is_variable('perfqd')
  integration_tests += 'install/test_install.py'
endif
