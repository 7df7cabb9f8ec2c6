events_test_dep = declare_dependency(
  link_with: static_library('events-test', 'boxes.c', 'count.c', 'expect.c', 'fixture.c',
    dependencies: libperfq_internal_dep,
  ),
  compile_args: libpfm_dep.found() ? '-DHAVE_LIBPFM' : [],
  include_directories: '.',
  dependencies: libperfq_internal_dep,
)

events_tests = {}
foreach name : ['absent', 'declared', 'hybrid', 'lists', 'machine', 'metrics', 'names', 'probe', 'sysfs', 'vendors']
  events_tests += {name: executable('test-' + name, f'test-@name@.c', dependencies: events_test_dep)}
  test(name, events_tests[name], env: test_env, protocol: 'tap', suite: 'events', timeout: 120)
endforeach

perf_program = find_program('perf', required: false)
if perf_program.found()
  test('perf-agrees',
    executable('test-perf-agrees', 'test-perf-agrees.c', dependencies: events_test_dep),
    args: perf_program.full_path(),
    env: test_env,
    protocol: 'tap',
    suite: 'events',
    timeout: 120,
  )
endif
