foreach name : ['batch', 'change', 'decimal', 'rows', 'table']
  test('common-' + name,
    executable('test-common-' + name, f'test-@name@.c', dependencies: perfq_common_dep),
    env: test_env,
    protocol: 'tap',
    suite: 'common',
    timeout: 120,
  )
endforeach
