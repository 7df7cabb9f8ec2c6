introspection = get_option('introspection')
have_introspection = (
  find_program('g-ir-scanner', required: introspection).found()
  and dependency('gobject-introspection-1.0', required: introspection).found()
)
have_vapi = find_program('vapigen',
  required: get_option('vapi').require(have_introspection,
    error_message: 'the Vala bindings are made from the introspection data',
  ),
).found()

if not have_introspection
  subdir_done()
endif

# Vala takes the first identifier prefix for the namespace's own.
libperfq_gir = gnome.generate_gir(libperfq,
  sources: [libperfq_headers, libperfq_public_sources],
  namespace: 'Perfq',
  nsversion: '1.0',
  identifier_prefix: ['Perfq', 'Perf'],
  symbol_prefix: ['perf', 'perfq'],
  includes: 'Gio-2.0',
  header: 'perfq.h',
  export_packages: 'perfq-1',
  extra_args: '--quiet',
  fatal_warnings: true,
  install: true,
)

install_data('gi/overrides/Perfq.py', install_dir: python_folder / 'gi/overrides')

if have_vapi
  libperfq_vapi = gnome.generate_vapi('perfq-1',
    sources: libperfq_gir[0],
    packages: 'gio-2.0',
    install: true,
  )
endif

devenv = environment()
devenv.prepend('PYTHONPATH', meson.current_source_dir())
meson.add_devenv(devenv)
