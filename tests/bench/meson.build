bench_dep = declare_dependency(
  link_with: static_library('bench', 'measure.c', dependencies: gio_dep),
  include_directories: '.',
)

papi_dep = dependency('papi', required: false)
if papi_dep.found() and is_variable('perfqd')
  executable('bench-library',
    'library/main.c',
    'library/method-peers.c',
    'library/method-perfq.c',
    'library/papi-default-pmu.c',
    'library/scaling.c',
    'library/work.c',
    c_args: '-DPERFQD="@0@"'.format(perfqd.full_path()),
    dependencies: [bench_dep, libperfq_dep, papi_dep, dependency('dl')],
    export_dynamic: true,
  )
endif

if build_sqlite
  executable('bench-sqlite', 'bench-sqlite.c',
    c_args: [
      '-DPRELOAD="@0@"'.format(libperfq_preload.full_path()),
      is_variable('perfqd') ? '-DPERFQD="@0@"'.format(perfqd.full_path()) : [],
    ],
    dependencies: [bench_dep, libperfq_sqlite_dep, dependency('dl')],
    link_depends: libperfq_preload,
  )
endif

if is_variable('perfqd') and is_variable('perfqctl')
  executable('bench-service',
    'service/main.c',
    'service/reports.c',
    'service/rig.c',
    'service/signals.c',
    c_args: [
      '-DBUILD="@0@"'.format(meson.project_build_root()),
      '-DSOURCE="@0@"'.format(meson.project_source_root()),
    ],
    dependencies: [bench_dep, libperfq_dep, perfq_dbus_dep],
  )
endif

if is_variable('perfqd') and is_variable('perfqctl')
  executable('bench-processes', 'bench-processes.c',
    c_args: [
      '-DPERFQD="@0@"'.format(perfqd.full_path()),
      '-DPERFQCTL="@0@"'.format(perfqctl.full_path()),
    ],
    dependencies: [bench_dep, libperfq_dep],
  )
endif

if build_ctl and build_sqlite and is_variable('perfqd')
  executable('bench-run', 'bench-run.c',
    c_args: '-DPERFQCTL="@0@"'.format(perfqctl.full_path()),
    dependencies: [bench_dep, gio_dep],
  )
endif

foreach name, is_built : {
  'gate': build_ctl and build_sqlite,
  'monitor': build_monitor,
  'postgresql': build_postgresql,
  'profile': build_ctl and build_sqlite,
  'python': build_python,
}
  if is_built and is_variable('perfqd')
    custom_target('bench-' + name,
      input: 'bench-@0@.py'.format(name),
      output: 'bench-' + name,
      command: ['install', '@INPUT@', '@OUTPUT@'],
      build_by_default: true,
    )
  endif
endforeach
