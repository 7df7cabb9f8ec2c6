if not dependency('sqlite3', version: '>= 3.38', required: get_option('daemon')).found()
  subdir_done()
endif

subdir('log')

perfd_args = '-DG_LOG_DOMAIN="perfqd"'
perfd_deps = [libperfq_dep, perfq_dbus_dep, perfd_log_dep]

# All but main(), so that unit tests can link it.
perfd_internal_dep = declare_dependency(
  link_with: static_library('perfqd-internal',
    'perfd-access.c',
    'perfd-app.c',
    'perfd-broadcast.c',
    'perfd-bus.c',
    'perfd-catalogue.c',
    'perfd-collector.c',
    'perfd-control.c',
    'perfd-decoder.c',
    'perfd-dict.c',
    'perfd-event-status.c',
    'perfd-filter.c',
    'perfd-gate.c',
    'perfd-histogram.c',
    'perfd-readers.c',
    'perfd-results.c',
    'perfd-row-describe.c',
    'perfd-row.c',
    'perfd-schema.c',
    'perfd-settings.c',
    'perfd-signal.c',
    'perfd-statistics.c',
    'perfd-subscriptions.c',
    'perfd-table.c',
    'perfd-watchdog.c',
    c_args: perfd_args,
    dependencies: perfd_deps,
  ),
  include_directories: '.',
  dependencies: perfd_deps,
)

perfqd = executable('perfqd', 'main.c',
  c_args: perfd_args,
  dependencies: perfd_internal_dep,
  install: true,
  install_rpath: perfq_rpath,
)
