if not is_variable('perfqd')
  subdir_done()
endif

executable('scripted-app', 'scripted-app.c',
  dependencies: [libperfq_dep, dependency('threads')],
  link_args: '-Wl,-z,now',
)

integration_tests += [
  'service/test_results.py',
]
