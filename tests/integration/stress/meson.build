if is_variable('perfqd')
  executable('stress-host', 'stress-host.c', 'stress-oracle.c',
    dependencies: [libperfq_dep, dependency('threads')],
    link_args: '-Wl,-z,now',
  )
  integration_tests += 'stress/test_stress.py'
endif
