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
