if is_variable('perfqd')
  integration_programs += executable('stress-host', 'stress-host.c', 'stress-oracle.c',
    dependencies: [libperfq_dep, dependency('threads')],
    link_args: '-Wl,-z,now',
  )
  integration_tests += ['stress/test_stress.py', 'stress/test_stress_processes.py']
endif

test('fork-locks',
  executable('test-fork-locks', 'test-fork-locks.c', dependencies: libperfq_dep),
  env: test_env,
  protocol: 'tap',
  suite: 'stress',
  timeout: 120,
)
