docs_option = get_option('docs').require(have_introspection,
  error_message: 'the API reference is made from the introspection data',
)
gi_docgen = find_program('gi-docgen', required: docs_option)
if not gi_docgen.found()
  subdir_done()
endif

reference_folder = get_option('datadir') / 'doc/perfq/reference'

reference_config = configure_file(
  input: 'perfq.toml.in',
  output: 'perfq.toml',
  configuration: {'version': meson.project_version()},
)

custom_target('api-reference',
  input: libperfq_gir[0],
  output: 'api',
  command: [
    gi_docgen, 'generate', '--quiet', '--fatal-warnings', '--no-namespace-dir',
    '--config', reference_config, '--output-dir', '@OUTPUT@', '@INPUT@',
  ],
  install: true,
  install_dir: reference_folder,
)

dbus_pages = []
foreach xml : perfq_dbus_xml
  dbus_pages += 'dbus-@0@.rst'.format(import('fs').stem(xml))
endforeach

custom_target('dbus-reference',
  input: perfq_dbus_xml,
  output: dbus_pages,
  command: [
    find_program('gdbus-codegen'), '--generate-rst', 'dbus', '--output-directory', '@OUTDIR@',
    '@INPUT@',
  ],
  install: true,
  install_dir: reference_folder,
)
