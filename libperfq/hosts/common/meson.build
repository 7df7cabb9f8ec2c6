# What the names of SQL statements have in common, whatever the dialect.
sql_fold_dep = declare_dependency(
  link_with: static_library('perfq-sql-fold', 'perf-sql-fold.c',
    dependencies: gio_dep,
    gnu_symbol_visibility: 'hidden',
    pic: true,
    build_by_default: false,
  ),
  include_directories: '.',
  dependencies: gio_dep,
)
