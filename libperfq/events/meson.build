libperfq_public_sources += files('perf-causes.c', 'perf-event-info.c', 'perf-metric.c')

libperfq_sources += files(
  'perf-catalogue.c',
  'perf-declarations.c',
  'perf-event-list.c',
  'perf-event.c',
  'perf-list-syntax.c',
  'perf-pmu-terms.c',
  'perf-pmu.c',
  'perf-processor.c',
  'perf-resolve-absent.c',
  'perf-resolve-generic.c',
  'perf-resolve-native.c',
  'perf-resolve-pmu.c',
  'perf-resolve-topdown.c',
  'perf-resolve-tracepoint.c',
  'perf-resolve.c',
  'perf-spelling.c',
  'perf-suggest.c',
  'perf-sysfs.c',
)

# No header check: meson would remember its failure after the package is installed.
libpfm_dep = cc.find_library('pfm', required: get_option('libpfm'))
if libpfm_dep.found()
  libperfq_deps += libpfm_dep
  libperfq_args += '-DHAVE_LIBPFM'
endif
