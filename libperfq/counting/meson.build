libperfq_public_sources += files('perf-event-value.c', 'perf-holder.c', 'perf-probe.c')

libperfq_sources += files(
  'perf-budget.c',
  'perf-cause.c',
  'perf-clock.c',
  'perf-event-set-build.c',
  'perf-event-set.c',
  'perf-group.c',
  'perf-kernel.c',
  'perf-layout.c',
  'perf-machine.c',
  'perf-meter-open.c',
  'perf-meter.c',
  'perf-outcome.c',
  'perf-plan.c',
  'perf-pool.c',
  'perf-sampler.c',
  'perf-seccomp.c',
  'perf-tally.c',
  'perf-usage.c',
  'perf-user-read.c',
)
