# Debian's own interpreter, since only it sees python3-gi and can load SQLite extensions.
python = find_program('/usr/bin/python3', 'python3')
pytest_args = ['-m', 'pytest', '-p', 'no:cacheprovider', '--capture=sys']

# Each folder adds its test files to this list.
integration_tests = []

# What those tests run. "meson test" builds nothing else.
integration_programs = [libperfq, examples]
foreach name : [
  'libperfq_gir', 'libperfq_preload', 'libperfq_sqlite',
  'perfq_demo', 'perfq_monitor', 'perfqctl', 'perfqd', 'python_package',
]
  integration_programs += get_variable(name, [])
endforeach

subdir('setup')
subdir('service')
subdir('log')
subdir('ctl')
subdir('export')
subdir('monitor')
subdir('demo')
subdir('sqlite')
subdir('postgresql')
subdir('stress')
subdir('bindings')
subdir('python')
subdir('install')
subdir('compat')

foreach file : integration_tests
  test(import('fs').stem(file).substring(5), python,
    args: [pytest_args, meson.current_source_dir() / file],
    depends: integration_programs,
    env: test_env,
    protocol: 'tap',
    suite: [file.split('/')[0], 'integration'],
    timeout: 600,
  )
endforeach
