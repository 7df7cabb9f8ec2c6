if build_sqlite
  executable('bench-sqlite', 'bench-sqlite.c', dependencies: libperfq_sqlite_dep)
endif
