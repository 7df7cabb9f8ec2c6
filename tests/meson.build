test_env = environment({
  'G_DEBUG': 'fatal-warnings',
  'PERFQ_BUILD_DIR': meson.project_build_root(),
  'PERFQ_SOURCE_DIR': meson.project_source_root(),
  'PYTHONDONTWRITEBYTECODE': '1',
  # No test may reach the user's own buses.
  'DBUS_SESSION_BUS_ADDRESS': 'disabled:',
  'DBUS_SYSTEM_BUS_ADDRESS': 'disabled:',
})
if get_option('b_sanitize') != 'none'
  test_env.set('PERFQ_SANITIZED', '1')
endif

subdir('unit')
subdir('integration')
subdir('guest')
subdir('bench')
