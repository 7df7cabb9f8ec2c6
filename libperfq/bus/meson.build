libperfq_sources += files(
  'perf-address.c',
  'perf-area.c',
  'perf-bell.c',
  'perf-channel.c',
  'perf-client-connect.c',
  'perf-client-fork.c',
  'perf-client-query.c',
  'perf-client-relay.c',
  'perf-client-sync.c',
  'perf-client.c',
  'perf-descriptor.c',
  'perf-encoder.c',
  'perf-follower.c',
  'perf-ledger.c',
  'perf-lifecycle.c',
  'perf-note.c',
  'perf-queue.c',
  'perf-relay.c',
  'perf-roster.c',
  'perf-run.c',
  'perf-sender.c',
  'perf-state.c',
  'perf-upkeep.c',
  'perf-wire.c',
)

# For the headers of what crosses the bus.
libperfq_deps += declare_dependency(include_directories: include_directories('../../introspection'))
