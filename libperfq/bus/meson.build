libperfq_public_sources += files('perf-client.c')

libperfq_sources += files(
  'perf-address.c',
  'perf-channel.c',
  'perf-encoder.c',
  'perf-link.c',
  'perf-queue.c',
  'perf-sender.c',
  'perf-state.c',
)

# For the header of bus names alone.
libperfq_deps += declare_dependency(include_directories: include_directories('../../introspection'))
