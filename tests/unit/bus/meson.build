foreach name, dep : {'stuck-thread': libperfq_dep, 'wire': libperfq_internal_dep}
  test(name, executable('test-' + name, f'test-@name@.c', dependencies: dep),
    env: test_env,
    protocol: 'tap',
    suite: 'bus',
    timeout: 120,
  )
endforeach
