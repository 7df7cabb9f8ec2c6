# What the programs share. Each part is built only for those that use it.
perfq_common_deps = [libperfq_dep, cc.find_library('m')]
perfq_common_inc = include_directories('log', 'model', 'text')

perfq_common = static_library('perfq-common',
  'log/pq-mapping.c',
  'model/pq-batch-writer.c',
  'model/pq-batch.c',
  'model/pq-change.c',
  'model/pq-columns.c',
  'model/pq-field.c',
  'model/pq-filter.c',
  'model/pq-histogram.c',
  'model/pq-json.c',
  'model/pq-metric.c',
  'model/pq-result-json.c',
  'model/pq-result-variant.c',
  'model/pq-result.c',
  'model/pq-row-json.c',
  'model/pq-row-table.c',
  'model/pq-row-variant.c',
  'model/pq-row.c',
  'model/pq-sample.c',
  'model/pq-schema.c',
  'model/pq-statistics.c',
  'text/pq-amount.c',
  'text/pq-decimal.c',
  'text/pq-format.c',
  'text/pq-text.c',
  include_directories: perfq_common_inc,
  dependencies: perfq_common_deps,
  build_by_default: false,
)

perfq_common_dep = declare_dependency(
  link_with: perfq_common,
  include_directories: perfq_common_inc,
  dependencies: perfq_common_deps,
)

perfq_client_dep = declare_dependency(
  link_with: static_library('perfq-client',
    'client/pq-agent.c',
    'client/pq-apps.c',
    'client/pq-client-statistics.c',
    'client/pq-client.c',
    'client/pq-event-state.c',
    'client/pq-mirror.c',
    'client/pq-refusals.c',
    'client/pq-subscription.c',
    dependencies: [perfq_common_dep, perfq_dbus_dep],
    build_by_default: false,
  ),
  include_directories: 'client',
  dependencies: [perfq_common_dep, perfq_dbus_dep],
)

log_option = get_option(get_option('ctl').disabled() ? 'monitor' : 'ctl')
json_glib_dep = dependency('json-glib-1.0', version: '>= 1.6', required: log_option)
log_reader_deps = [perfq_common_dep, json_glib_dep, dependency('sqlite3', required: log_option)]

log_reader_dep = dependency('', required: false)
if log_reader_deps[1].found() and log_reader_deps[2].found()
  log_reader_dep = declare_dependency(
    link_with: static_library('perfq-log-reader',
      'log/pq-comparison.c',
      'log/pq-cursor.c',
      'log/pq-lineage.c',
      'log/pq-log-file.c',
      'log/pq-log-parse.c',
      'log/pq-side.c',
      'log/pq-totals.c',
      dependencies: log_reader_deps,
      build_by_default: false,
    ),
    dependencies: log_reader_deps,
  )
endif
