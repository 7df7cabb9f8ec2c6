test('stuck-thread',
  executable('test-stuck-thread', 'test-stuck-thread.c', dependencies: libperfq_dep),
  env: test_env,
  protocol: 'tap',
  suite: 'bus',
  timeout: 120,
)
