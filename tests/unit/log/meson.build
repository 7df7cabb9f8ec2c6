if is_variable('perfqd')
  test('log', executable('test-log', 'test-log.c', dependencies: perfd_internal_dep),
    # A small cap makes thousands of commits, and on a disk each would wait for fsync.
    env: {'G_DEBUG': 'fatal-warnings', 'TMPDIR': '/dev/shm'},
    protocol: 'tap',
    suite: 'daemon',
    timeout: 120,
  )
endif
