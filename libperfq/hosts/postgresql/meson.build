build_postgresql = false
postgresql_feature = get_option('postgresql')
if get_option('pg_config') != '' and not postgresql_feature.disabled()
  pg_config = find_program(get_option('pg_config'), version: '>= 15')
  needs_postgresql = true
else
  # The hooks change between versions, and a newer server must not break a build that did not ask.
  pg_config = find_program('pg_config', required: postgresql_feature,
    version: postgresql_feature.enabled() ? '>= 15' : ['>= 15', '< 19'],
  )
  needs_postgresql = postgresql_feature.enabled()
endif
if not pg_config.found()
  subdir_done()
endif

pg_folders = run_command(pg_config, '--includedir-server', '--pkglibdir', '--sharedir',
  '--includedir', check: true).stdout().split('\n')

# The client library's package has a pg_config too, without the server's headers. The last folder
# may hold another GLib, so it is searched last.
pg_args = ['-isystem', pg_folders[0], '-idirafter', pg_folders[3]]
build_postgresql = cc.has_header('postgres.h', args: pg_args, required: needs_postgresql)
if not build_postgresql
  subdir_done()
endif

# The server looks only in its own folders, but a private prefix must not write there unasked.
pg_module_folder = pg_folders[1]
pg_extension_folder = pg_folders[2] / 'extension'
if not needs_postgresql and get_option('prefix') not in ['/usr', '/usr/local']
  pg_module_folder = get_option('libdir') / 'postgresql'
  pg_extension_folder = get_option('datadir') / 'postgresql/extension'
endif

perfq_postgresql = shared_module('perfq',
  'perf-pg-catalogue.c',
  'perf-pg-descriptors.c',
  'perf-pg-explain.c',
  'perf-pg-hooks.c',
  'perf-pg-json.c',
  'perf-pg-labels.c',
  'perf-pg-log.c',
  'perf-pg-module.c',
  'perf-pg-name.c',
  'perf-pg-names.c',
  'perf-pg-parallel.c',
  'perf-pg-piece.c',
  'perf-pg-queryid.c',
  'perf-pg-record.c',
  'perf-pg-relay.c',
  'perf-pg-settings.c',
  'perf-pg-statement.c',
  'perf-pg-sums.c',
  'perf-pg-text.c',
  name_prefix: '',
  # The server's headers count on the first two.
  c_args: ['-fno-strict-aliasing', '-fwrapv', '-fno-plt', pg_args],
  dependencies: [libperfq_dep, sql_fold_dep],
  install: true,
  install_dir: pg_module_folder,
  install_rpath: perfq_rpath,
)

install_data('perfq.control', 'perfq--1.0.sql', install_dir: pg_extension_folder)

# Tells service/demo/stage-postgresql which server the module is for.
configure_file(output: 'server-folders', capture: true,
  command: [pg_config, '--bindir', '--pkglibdir', '--sharedir'],
)
