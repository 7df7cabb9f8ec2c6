counting_test_dep = declare_dependency(
  link_with: static_library('counting-test', 'isolate.c', 'process.c', 'support.c', 'worker.c',
    dependencies: libperfq_internal_dep,
  ),
  include_directories: '.',
  dependencies: libperfq_internal_dep,
)

foreach name : ['counts', 'denials', 'fast-path', 'faults', 'hosts', 'pool', 'sampling']
  test(name, executable('test-' + name, f'test-@name@.c', dependencies: counting_test_dep),
    env: test_env,
    protocol: 'tap',
    suite: 'counting',
    timeout: 240,
  )
endforeach

test('unloading',
  executable('test-unloading', 'test-unloading.c',
    c_args: '-DLIBRARY="@0@"'.format(libperfq.full_path()),
    include_directories: libperfq_include,
    dependencies: [gio_dep, dependency('dl')],
  ),
  depends: libperfq,
  env: test_env,
  protocol: 'tap',
  suite: 'counting',
)

# The self-test, on the library's private build. It is made here since the guest has no perfqctl.
service_dir = '../../../service'
self_test_include = include_directories(
  '.',
  service_dir / 'common/model',
  service_dir / 'common/text',
  service_dir / 'ctl/output',
  service_dir / 'ctl/self-test',
)
self_test_dep = declare_dependency(
  link_with: static_library('self-test',
    'self-test.c',
    service_dir / 'common/model/pq-json.c',
    service_dir / 'common/text/pq-decimal.c',
    service_dir / 'common/text/pq-format.c',
    service_dir / 'common/text/pq-text.c',
    service_dir / 'ctl/output/ctl-output.c',
    service_dir / 'ctl/self-test/ctl-checks.c',
    service_dir / 'ctl/self-test/ctl-self-test.c',
    service_dir / 'ctl/self-test/ctl-work.c',
    include_directories: self_test_include,
    dependencies: libperfq_internal_dep,
  ),
  include_directories: self_test_include,
  dependencies: [libperfq_internal_dep, cc.find_library('m')],
)

if host_machine.cpu_family() == 'x86_64'
  pmu_model = static_library('pmu-model', 'pmu-model.c', 'pmu-profiles.c',
    dependencies: events_test_dep,
  )
  foreach name : ['x86', 'x86-random', 'x86-self-test']
    test(name,
      executable('test-' + name, f'test-@name@.c',
        link_with: pmu_model,
        link_args: '-Wl,--wrap=clock_gettime',
        dependencies: [events_test_dep, self_test_dep],
      ),
      env: test_env,
      protocol: 'tap',
      suite: 'counting',
      timeout: 120,
    )
  endforeach
endif
