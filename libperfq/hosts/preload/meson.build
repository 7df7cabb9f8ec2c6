if not build_sqlite
  subdir_done()
endif

# It links the C library alone, and loads libperfq-sqlite.so at the first sqlite3_open().
libperfq_preload = shared_library('perfq-preload',
  'perf-preload-calls.c',
  'perf-preload-connection.c',
  'perf-preload-copy.c',
  'perf-preload-exec.c',
  c_args: '-fno-plt',
  include_directories: '../common',
  link_args: ['-Wl,-z,nodelete', '-Wl,-z,now', '-Wl,-Bsymbolic-functions'],
  link_depends: libperfq_sqlite,
  dependencies: [
    dependency('dl'),
    extension_sqlite_dep.partial_dependency(compile_args: true, includes: true),
  ],
  gnu_symbol_visibility: 'hidden',
  build_rpath: '$ORIGIN/../sqlite',
  install: true,
  install_rpath: perfq_rpath,
)
