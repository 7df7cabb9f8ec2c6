if build_monitor and is_variable('perfqd') and build_demo
  integration_tests += [
    'monitor/test_monitor_control.py',
    'monitor/test_monitor_history.py',
    'monitor/test_monitor_program.py',
    'monitor/test_monitor_views.py',
  ]
  if build_ctl
    integration_tests += 'monitor/test_monitor_profile.py'
  endif
endif
