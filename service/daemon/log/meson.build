perfd_log_deps = [perfq_common_dep, dependency('sqlite3', version: '>= 3.38')]

perfd_log_dep = declare_dependency(
  link_with: static_library('perfd-log',
    'perfd-log-cap.c',
    'perfd-log-db.c',
    'perfd-log-files.c',
    'perfd-log-minutes.c',
    'perfd-log-rows.c',
    'perfd-log-spans.c',
    'perfd-log-store.c',
    'perfd-log-totals.c',
    'perfd-log.c',
    c_args: '-DG_LOG_DOMAIN="perfqd"',
    dependencies: perfd_log_deps,
  ),
  include_directories: '.',
  dependencies: perfd_log_deps,
)
