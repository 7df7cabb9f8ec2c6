foreach name : ['attribution', 'carry', 'limits', 'model', 'parts', 'settings']
  # Linked for huge pages, a program has unmapped holes between its segments.
  link_args = name == 'limits' ? ['-Wl,-z,max-page-size=0x200000', '-Wl,-z,separate-code'] : []
  test(name,
    executable('test-' + name, f'test-@name@.c',
      dependencies: counting_test_dep,
      link_args: link_args,
    ),
    env: test_env,
    protocol: 'tap',
    suite: 'query',
    timeout: 240,
  )
endforeach
