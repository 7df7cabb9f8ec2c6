if host_machine.cpu_family() not in ['x86_64', 'aarch64']
  subdir_done()
endif

test_pmu = executable('test-pmu',
  'pmu.c',
  'test-counts.c',
  'test-permissions.c',
  'test-self-test.c',
  'test-sharing.c',
  'test-user-reads.c',
  dependencies: [events_test_dep, self_test_dep],
)

# A sanitizer's own instructions would be counted.
if meson.is_cross_build() or get_option('b_sanitize') != 'none'
  subdir_done()
endif

test('pmu-host', test_pmu, env: test_env, protocol: 'tap', suite: 'guest', timeout: 300)

# The first run downloads the guest's kernel and libraries.
test('pmu-guest', find_program('run'),
  args: meson.current_build_dir() / 'arm64',
  env: test_env,
  protocol: 'tap',
  suite: 'guest',
  priority: 10,
  timeout: 900,
)
