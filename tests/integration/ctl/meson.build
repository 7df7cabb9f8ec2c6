if build_ctl and is_variable('perfqd')
  integration_programs += executable('profiled-app', 'profiled-app.c',
    c_args: '-fomit-frame-pointer',
    dependencies: [libperfq_dep, dependency('dl')],
    link_args: '-Wl,--build-id',
  )

  integration_tests += [
    'ctl/test_declared.py',
    'ctl/test_doctor.py',
    'ctl/test_manual.py',
    'ctl/test_password.py',
    'ctl/test_profile.py',
    'ctl/test_profile_formats.py',
    'ctl/test_profile_users.py',
    'ctl/test_prometheus.py',
    'ctl/test_ps.py',
    'ctl/test_settings.py',
    'ctl/test_stats.py',
    'ctl/test_terminal.py',
    'ctl/test_users.py',
    'ctl/test_watch.py',
    'ctl/test_workers.py',
  ]
  # A stock program cannot preload a library that needs a sanitizer.
  if build_sqlite and get_option('b_sanitize') == 'none'
    integration_tests += ['ctl/test_run.py', 'ctl/test_run_job.py', 'ctl/test_run_profile.py']
    if build_python
      integration_tests += 'ctl/test_walkthrough.py'
    endif
  endif
endif
