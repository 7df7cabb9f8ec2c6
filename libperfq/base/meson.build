libperfq_public_sources += files('perf-error.c')
libperfq_sources += files('perf-family.c', 'perf-lock.c', 'perf-report.c')
