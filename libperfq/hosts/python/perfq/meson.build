python_files = [
  '__init__.py',
  '_asgi.py',
  '_follow.py',
  '_native.pyi',
  '_query.py',
  '_request.py',
  '_result.py',
  '_routes.py',
  '_service.py',
  '_wsgi.py',
  'django.py',
  'py.typed',
]
install_data(python_files, install_dir: python_folder / 'perfq')

# It finds the preload library by its run path. The package is whole in the build folder too.
python_package = [
  package_python.extension_module('_native', python_native_sources,
    c_args: ['-fno-plt', build_sqlite ? '-DHAVE_PRELOAD' : []],
    link_args: '-Wl,-z,now',
    link_depends: get_variable('libperfq_preload', []),
    dependencies: [libperfq_dep, python_dep.as_system(), dependency('dl')],
    gnu_symbol_visibility: 'hidden',
    build_rpath: '$ORIGIN/../../preload',
    install: true,
    install_dir: python_folder / 'perfq',
    install_rpath: perfq_rpath,
  ),
]
foreach file : python_files
  python_package += custom_target(
    input: file,
    output: file,
    command: ['cp', '@INPUT@', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach
