if not dependency('sqlite3', version: '>= 3.38', required: get_option('daemon')).found()
  subdir_done()
endif

subdir('log')

perfd_args = '-DG_LOG_DOMAIN="perfqd"'
perfd_inc = include_directories('apps', 'bus', 'results')
perfd_deps = [libperfq_dep, perfq_dbus_dep, perfd_log_dep]

# All but main(), so that unit tests can link it.
perfd_internal_dep = declare_dependency(
  link_with: static_library('perfqd-internal',
    'apps/perfd-app.c',
    'apps/perfd-departed.c',
    'apps/perfd-event-status.c',
    'apps/perfd-members.c',
    'apps/perfd-old-list.c',
    'apps/perfd-pids.c',
    'apps/perfd-refusals.c',
    'apps/perfd-roster.c',
    'apps/perfd-settings.c',
    'bus/perfd-access.c',
    'bus/perfd-broadcast.c',
    'bus/perfd-bus.c',
    'bus/perfd-catalogue.c',
    'bus/perfd-collector.c',
    'bus/perfd-control.c',
    'bus/perfd-gate.c',
    'bus/perfd-passes.c',
    'bus/perfd-readers.c',
    'bus/perfd-round.c',
    'bus/perfd-running.c',
    'bus/perfd-subscriptions.c',
    'bus/perfd-watchdog.c',
    'results/perfd-decoder.c',
    'results/perfd-filter.c',
    'results/perfd-results.c',
    'results/perfd-statistics.c',
    include_directories: perfd_inc,
    c_args: perfd_args,
    dependencies: perfd_deps,
  ),
  include_directories: perfd_inc,
  dependencies: perfd_deps,
)

perfqd = executable('perfqd', 'main.c',
  c_args: perfd_args,
  dependencies: perfd_internal_dep,
  install: true,
  install_rpath: perfq_rpath,
)
