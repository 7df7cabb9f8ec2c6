perfq_dbus_xml = files(
  'org.perfq.Perfq1.App.xml',
  'org.perfq.Perfq1.Collector.xml',
  'org.perfq.Perfq1.Control.xml',
  'org.perfq.Perfq1.Results.xml',
)
install_data(perfq_dbus_xml, install_dir: get_option('datadir') / 'dbus-1/interfaces')

perfq_dbus_generated = gnome.gdbus_codegen('perfq-dbus',
  sources: perfq_dbus_xml,
  interface_prefix: 'org.perfq.Perfq1.',
  namespace: 'Perfq_DBus',
  object_manager: true,
  autocleanup: 'all',
)

gio_unix_dep = dependency('gio-unix-2.0')

# For perfqd and its clients. libperfq uses none of the generated code.
perfq_dbus_dep = declare_dependency(
  link_with: static_library('perfq-dbus', perfq_dbus_generated, 'perfq-bus.c',
    dependencies: [gio_dep, gio_unix_dep],
    build_by_default: false,
  ),
  sources: perfq_dbus_generated[1],
  include_directories: include_directories('.'),
  dependencies: [gio_dep, gio_unix_dep],
)
