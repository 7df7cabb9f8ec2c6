libperfq_sources += files(
  'perf-address.c',
  'perf-channel.c',
  'perf-client.c',
  'perf-encoder.c',
  'perf-link.c',
  'perf-queue.c',
  'perf-sender.c',
  'perf-state.c',
)

# For the headers of what crosses the bus.
libperfq_deps += declare_dependency(include_directories: include_directories('../../introspection'))
