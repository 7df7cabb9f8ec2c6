libperfq_public_sources += files(
  'perf-query-carry.c',
  'perf-query-counts.c',
  'perf-query-flow.c',
  'perf-query-handle.c',
  'perf-query-pause.c',
  'perf-query-parts.c',
  'perf-result.c',
)

libperfq_sources += files(
  'perf-mailbox.c',
  'perf-marker.c',
  'perf-query-cache.c',
  'perf-query-new.c',
  'perf-result-build.c',
  'perf-settings.c',
  'perf-shadow.c',
  'perf-thread.c',
)
