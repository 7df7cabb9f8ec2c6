# What the programs share.
perfq_common_deps = [libperfq_dep, cc.find_library('m')]
perfq_common_inc = include_directories('log', 'model', 'text')

perfq_common = static_library('perfq-common',
  'log/pq-mapping.c',
  'model/pq-amount.c',
  'model/pq-batch.c',
  'model/pq-columns.c',
  'model/pq-json.c',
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
