# What the programs share.
perfq_common_deps = [libperfq_dep, cc.find_library('m')]

perfq_common = static_library('perfq-common',
  'pq-amount.c',
  'pq-batch.c',
  'pq-columns.c',
  'pq-format.c',
  'pq-json.c',
  'pq-text.c',
  dependencies: perfq_common_deps,
  build_by_default: false,
)

perfq_common_dep = declare_dependency(
  link_with: perfq_common,
  include_directories: '.',
  dependencies: perfq_common_deps,
)
