if not build_ctl
  subdir_done()
endif

foreach name : ['layout', 'parse', 'print', 'series']
  test('ctl-' + name,
    executable('test-ctl-' + name, f'test-@name@.c', dependencies: ctl_internal_dep),
    env: test_env,
    protocol: 'tap',
    suite: 'ctl',
    timeout: 120,
  )
endforeach
