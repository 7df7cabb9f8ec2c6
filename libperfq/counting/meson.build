libperfq_sources += files(
  'perf-kernel.c',
)
