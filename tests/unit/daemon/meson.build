# It has the library's private functions, so it cannot link perfqd's, which use the shared one.
# Nor does it need perfqd's dependencies, so it also runs under the thread sanitizer.
service_dir = '../../../service'
daemon_tests = {
  'queue': declare_dependency(
    sources: files(
      service_dir / 'common/model/pq-schema.c',
      service_dir / 'common/text/pq-text.c',
      service_dir / 'daemon/results/perfd-decoder.c',
    ),
    include_directories: [perfq_common_inc, service_dir / 'daemon/results'],
    dependencies: [libperfq_internal_dep, perfq_dbus_dep],
  ),
}
if is_variable('perfqd')
  daemon_tests += {'passes': perfd_internal_dep, 'statistics': perfd_internal_dep}
endif

foreach name, dep : daemon_tests
  test(name, executable('test-' + name, 'test-@0@.c'.format(name), dependencies: dep),
    env: test_env,
    protocol: 'tap',
    suite: 'daemon',
    timeout: 120,
  )
endforeach

if is_variable('perfqd')
  test('log', executable('test-log', 'test-log.c', dependencies: perfd_internal_dep),
    # A small cap makes thousands of commits, and on a disk each would wait for fsync.
    env: {'G_DEBUG': 'fatal-warnings', 'TMPDIR': '/dev/shm'},
    protocol: 'tap',
    suite: 'daemon',
    timeout: 120,
  )
endif
