if not build_sqlite
  subdir_done()
endif

host_dep = declare_dependency(sources: 'host.c', dependencies: libperfq_sqlite_dep)

# Linked ahead of SQLite, the preload library stands where LD_PRELOAD would put it.
preloaded_dep = declare_dependency(link_with: libperfq_preload, dependencies: host_dep)

foreach name, dep : {'sql-name': sql_name_dep, 'extension': host_dep, 'stepper': preloaded_dep}
  test(name,
    executable('test-' + name, 'test-@0@.c'.format(name), dependencies: dep, link_args: '-Wl,-z,now'),
    env: test_env,
    protocol: 'tap',
    suite: 'sqlite',
  )
endforeach
