libperfq_sources += files()
