if not build_sqlite
  subdir_done()
endif

foreach name, dep : {'sql-name': sql_name_dep, 'extension': libperfq_sqlite_dep}
  test(name,
    executable('test-' + name, 'test-@0@.c'.format(name), dependencies: dep, link_args: '-Wl,-z,now'),
    env: test_env,
    protocol: 'tap',
    suite: 'sqlite',
  )
endforeach
