demo_sqlite_dep = dependency('sqlite3', version: '>= 3.38', required: get_option('demo'))
build_demo = demo_sqlite_dep.found()
if not build_demo
  subdir_done()
endif

perfq_demo = executable('perfq-demo',
  'demo-database.c',
  'demo-main.c',
  'demo-print.c',
  'demo-runner.c',
  'demo-script.c',
  'demo-signals.c',
  'demo-workload.c',
  dependencies: [perfq_common_dep, demo_sqlite_dep],
  install: true,
  install_rpath: perfq_rpath,
)
