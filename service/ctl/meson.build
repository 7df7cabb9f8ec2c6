json_glib_dep = dependency('json-glib-1.0', version: '>= 1.6', required: get_option('ctl'))
soup_dep = dependency('libsoup-3.0', required: get_option('ctl'))
ctl_deps = [
  perfq_common_dep,
  perfq_dbus_dep,
  json_glib_dep,
  soup_dep,
  dependency('sqlite3', required: get_option('ctl')),
]

build_ctl = true
foreach dep : ctl_deps
  build_ctl = build_ctl and dep.found()
endforeach
if not build_ctl
  subdir_done()
endif

ctl_sources = files(
  'ctl-apps.c',
  'ctl-event-state.c',
  'ctl-field.c',
  'ctl-filter.c',
  'ctl-options.c',
  'ctl-output.c',
  'ctl-record-json.c',
  'ctl-record.c',
  'ctl-row.c',
  'ctl-service.c',
  'ctl-statistics.c',
  'ctl-table.c',
  'ctl-time.c',
  'live/ctl-batch-reader.c',
  'live/ctl-caveats.c',
  'live/ctl-diagnosis.c',
  'live/ctl-doctor.c',
  'live/ctl-list.c',
  'live/ctl-ranking.c',
  'live/ctl-row-json.c',
  'live/ctl-screen.c',
  'live/ctl-settings.c',
  'live/ctl-stats.c',
  'live/ctl-status.c',
  'live/ctl-top-view.c',
  'live/ctl-top.c',
  'live/ctl-watch-view.c',
  'live/ctl-watch.c',
  'prometheus/ctl-exposition.c',
  'prometheus/ctl-prometheus.c',
  'prometheus/ctl-series.c',
)

subdir('log')

# All but main(), so that unit tests can link it.
ctl_internal_dep = declare_dependency(
  link_with: static_library('perfqctl-internal', ctl_sources, dependencies: ctl_deps),
  include_directories: '.',
  dependencies: ctl_deps,
)

perfqctl = executable('perfqctl', 'main.c',
  dependencies: ctl_internal_dep,
  install: true,
  install_rpath: perfq_rpath,
)
