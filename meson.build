project('perfq', 'c',
  version: '0.2.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
gnome = import('gnome')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  '-DPACKAGE_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wno-missing-field-initializers',
    '-Wno-unused-parameter',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
  ),
  language: 'c',
)

# Before version 15, clang takes a g_autoptr that only holds a lock for an unused variable.
if cc.get_id() == 'clang' and cc.version().version_compare('< 15')
  add_project_arguments('-Wno-unused-variable', language: 'c')
endif

# A sanitizer causes page faults of its own, so tests check bounds there in place of exact counts.
if get_option('b_sanitize') != 'none'
  add_project_arguments('-DPERFQ_SANITIZED', language: 'c')
endif

gio_dep = dependency('gio-2.0', version: '>= 2.74')

# Lets an installed program find the library under any prefix.
perfq_rpath = get_option('prefix') == '/usr' ? '' : get_option('prefix') / get_option('libdir')

subdir('libperfq')
subdir('introspection')
subdir('service')
subdir('data')
subdir('docs')
if get_option('tests').disable_auto_if(meson.is_subproject()).allowed()
  subdir('docs/examples')
  subdir('tests')
endif
