if not build_monitor
  subdir_done()
endif

monitor_fixture = static_library('monitor-fixture', 'fixture.c', dependencies: monitor_models_dep)

foreach name : ['event-list', 'feed', 'flame', 'plot', 'recent', 'statistics', 'text']
  test('monitor-' + name,
    executable('test-monitor-' + name, f'test-@name@.c',
      link_with: monitor_fixture,
      dependencies: monitor_models_dep,
    ),
    env: test_env,
    protocol: 'tap',
    suite: 'monitor',
    timeout: 120,
  )
endforeach
