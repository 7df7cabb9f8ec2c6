libperfq_headers = files(
  'perf-descriptors-holder.h',
  'perf-error.h',
  'perf-event-info.h',
  'perf-event-value.h',
  'perf-events-counters.h',
  'perf-metric.h',
  'perf-query-carry.h',
  'perf-query.h',
  'perf-result.h',
  'perf-types.h',
  'perfq.h',
)

# Every file that documents a public name, for the introspection scanner.
libperfq_public_sources = files(
  'perf-events-counters-declare.c',
  'perf-events-counters-service.c',
  'perf-events-counters.c',
  'perf-options.c',
  'perf-query-start.c',
)

libperfq_sources = []
libperfq_deps = [gio_dep, dependency('threads')]
libperfq_args = ['-DG_LOG_DOMAIN="perfq"', '-fno-semantic-interposition', '-fno-plt']
# A release must not abort its host over a mistake of ours.
if not get_option('debug')
  libperfq_args += '-DG_DISABLE_ASSERT'
endif
libperfq_include = include_directories('.')

subdir('base')
subdir('events')
subdir('counting')
subdir('query')
subdir('bus')

libperfq_static = static_library('perfq-internal', libperfq_public_sources, libperfq_sources,
  c_args: libperfq_args,
  dependencies: libperfq_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

# nodelete: thread destructors point into the library, so dlclose must not unmap it.
# now: binding a symbol lazily would charge the linker's page faults to a query.
libperfq = shared_library('perfq-1',
  link_whole: libperfq_static,
  link_args: ['-Wl,-z,nodelete', '-Wl,-z,now', '-Wl,-Bsymbolic-functions'],
  dependencies: libperfq_deps,
  version: '0.0.0',
  install: true,
)

install_headers(libperfq_headers, subdir: 'perfq-1')

import('pkgconfig').generate(libperfq,
  name: 'perfq',
  filebase: 'perfq-1',
  description: 'Per-query performance counters',
  subdirs: 'perfq-1',
  requires: 'gio-2.0 >= 2.74',
)

libperfq_dep = declare_dependency(
  link_with: libperfq,
  include_directories: libperfq_include,
  dependencies: gio_dep,
)
meson.override_dependency('perfq-1', libperfq_dep)

# For tests, which reach the private functions and replace the kernel seam.
libperfq_internal_dep = declare_dependency(
  link_with: libperfq_static,
  include_directories: libperfq_include,
  dependencies: libperfq_deps,
  link_args: '-Wl,-z,now',
)

# For the GObject overrides and the Python package.
python_program = find_program(
  get_option('python_program') != '' ? get_option('python_program') : ['/usr/bin/python3', 'python3'],
  required: false,
)
if python_program.found()
  # A folder that it searches, if the prefix has one. Meson's own answer is
  # not searched on Debian.
  python_folder = run_command(python_program, '-I', '-c', '''
import sys, sysconfig
prefix = sys.argv[1]
searched = [p for p in sys.path if p.startswith(prefix + "/lib") and p.endswith("-packages")]
print(searched[0] if searched else sysconfig.get_path("purelib", "posix_prefix", {"base": prefix}))
''', get_option('prefix'), check: true).stdout().strip()
endif

subdir('bindings')
subdir('hosts/common')
subdir('hosts/sqlite')
subdir('hosts/preload')
subdir('hosts/postgresql')
subdir('hosts/python')
