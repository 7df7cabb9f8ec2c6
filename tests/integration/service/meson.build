if not is_variable('perfqd')
  subdir_done()
endif

scripted_app_sources = files('scripted-app.c', 'scripted-processes.c')

integration_programs += executable('scripted-app', scripted_app_sources,
  dependencies: [libperfq_dep, dependency('threads')],
  link_args: '-Wl,-z,now',
)

# For file capabilities, with which the loader would not find the shared library.
integration_programs += executable('scripted-app-static', scripted_app_sources, dependencies: libperfq_internal_dep)

integration_tests += [
  'service/test_collector.py',
  'service/test_control.py',
  'service/test_host.py',
  'service/test_old_lists.py',
  'service/test_processes.py',
  'service/test_program.py',
  'service/test_recovery.py',
  'service/test_results.py',
  'service/test_shortages.py',
  'service/test_subscriptions.py',
  'service/test_system.py',
]
