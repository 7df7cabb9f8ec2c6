extension_sqlite_dep = dependency('sqlite3', version: '>= 3.39', required: get_option('sqlite'))
build_sqlite = extension_sqlite_dep.found()
if not build_sqlite
  subdir_done()
endif

# Turns SQL into a query's name. Apart, so that it can be tested and fuzzed.
sql_name_dep = declare_dependency(
  link_with: static_library('perfq-sql-name', 'perf-sql-name.c', 'perf-sql-token.c',
    'perf-sql-walk.c',
    dependencies: sql_fold_dep,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  include_directories: '.',
  dependencies: sql_fold_dep,
)

# Not linked to SQLite: it uses the copy that loads it. It has no version in its file name, since
# that name is what users type. The link arguments are there for libperfq's reasons.
libperfq_sqlite = shared_library('perfq-sqlite',
  'perf-sqlite-extension.c',
  'perf-sqlite-functions.c',
  'perf-sqlite-names.c',
  'perf-sqlite-run.c',
  'perf-sqlite-service.c',
  'perf-sqlite-stepper.c',
  'perf-sqlite-table.c',
  'perf-sqlite-tables.c',
  'perf-sqlite-tracer.c',
  'perf-sqlite-work.c',
  c_args: ['-DG_LOG_DOMAIN="perfq"', '-fno-plt'],
  link_args: ['-Wl,-z,nodelete', '-Wl,-z,now'],
  dependencies: [
    libperfq_dep,
    sql_name_dep,
    extension_sqlite_dep.partial_dependency(compile_args: true, includes: true),
  ],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_rpath: perfq_rpath,
)

install_headers('perfq-sqlite.h', subdir: 'perfq-1')

import('pkgconfig').generate(libperfq_sqlite,
  name: 'perfq-sqlite',
  filebase: 'perfq-sqlite-1',
  description: 'Performance counters for each SQLite statement',
  subdirs: 'perfq-1',
  requires: [libperfq, 'sqlite3 >= 3.39'],
)

libperfq_sqlite_dep = declare_dependency(
  link_with: libperfq_sqlite,
  include_directories: '.',
  dependencies: [libperfq_dep, extension_sqlite_dep],
)
meson.override_dependency('perfq-sqlite-1', libperfq_sqlite_dep)
