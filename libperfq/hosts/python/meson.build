python_option = get_option('python').require(python_program.found(),
  error_message: 'the Python package needs an interpreter',
)
build_python = false
if python_option.disabled()
  subdir_done()
endif

package_python = import('python').find_installation(python_program.full_path(),
  required: python_option,
)
if not package_python.found()
  subdir_done()
endif

python_dep = package_python.dependency(version: '>= 3.11', required: python_option)
build_python = python_dep.found() and cc.has_header('Python.h',
  dependencies: python_dep,
  required: python_option,
)
if not build_python
  subdir_done()
endif

python_native_sources = files(
  'native/perf-python-body.c',
  'native/perf-python-context.c',
  'native/perf-python-heir.c',
  'native/perf-python-module.c',
  'native/perf-python-query.c',
  'native/perf-python-rebind.c',
  'native/perf-python-request.c',
  'native/perf-python-wsgi.c',
)
subdir('perfq')

meson.add_devenv({'PYTHONPATH': meson.current_build_dir()}, method: 'prepend')
