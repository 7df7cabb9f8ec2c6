libperfq_public_sources += files('perf-error.c')
libperfq_sources += files('perf-lock.c', 'perf-report.c')
