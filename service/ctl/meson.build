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
  'commands/ctl-caveats.c',
  'commands/ctl-compare.c',
  'commands/ctl-diagnosis.c',
  'commands/ctl-doctor.c',
  'commands/ctl-export.c',
  'commands/ctl-history.c',
  'commands/ctl-list.c',
  'commands/ctl-listing.c',
  'commands/ctl-log.c',
  'commands/ctl-prometheus.c',
  'commands/ctl-ranking.c',
  'commands/ctl-settings.c',
  'commands/ctl-stats.c',
  'commands/ctl-status.c',
  'commands/ctl-top.c',
  'commands/ctl-watch.c',
  'ctl-agent.c',
  'ctl-apps.c',
  'ctl-batch-reader.c',
  'ctl-event-state.c',
  'ctl-filter.c',
  'ctl-options.c',
  'ctl-record.c',
  'ctl-refusals.c',
  'ctl-row.c',
  'ctl-service.c',
  'ctl-statistics.c',
  'ctl-time.c',
  'export/ctl-clickhouse-row.c',
  'export/ctl-clickhouse-server.c',
  'export/ctl-clickhouse-table.c',
  'export/ctl-clickhouse.c',
  'export/ctl-csv.c',
  'export/ctl-exposition.c',
  'export/ctl-listener.c',
  'export/ctl-place.c',
  'export/ctl-series.c',
  'export/ctl-trace.c',
  'export/ctl-tracks.c',
  'log/ctl-cursor.c',
  'log/ctl-follow.c',
  'log/ctl-log-file.c',
  'log/ctl-record-parse.c',
  'log/ctl-totals.c',
  'output/ctl-field.c',
  'output/ctl-output.c',
  'output/ctl-record-json.c',
  'output/ctl-row-json.c',
  'output/ctl-screen.c',
  'output/ctl-table.c',
  'output/ctl-top-view.c',
  'output/ctl-watch-view.c',
)
ctl_inc = include_directories('.', 'commands', 'export', 'log', 'output')

# All but main(), so that unit tests can link it.
ctl_internal_dep = declare_dependency(
  link_with: static_library('perfqctl-internal', ctl_sources,
    include_directories: ctl_inc,
    dependencies: ctl_deps,
  ),
  include_directories: ctl_inc,
  dependencies: ctl_deps,
)

perfqctl = executable('perfqctl', 'main.c',
  dependencies: ctl_internal_dep,
  install: true,
  install_rpath: perfq_rpath,
)
