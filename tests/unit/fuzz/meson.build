# One line for each fuzzer: its name, and the variable that holds the dependency it needs.
# NAME's code is in fuzz-NAME.c, and its seeds are in NAME/.
fuzzers = {
  'area': 'libperfq_internal_dep',
  'batch': 'perfd_internal_dep',
  'event-list': 'events_test_dep',
  'sysfs-terms': 'events_test_dep',
  'sql': 'sql_name_dep',
}

# Under clang's ASan these are libFuzzer programs. Any other build only replays the seeds.
have_libfuzzer = cc.get_id() == 'clang' and get_option('b_sanitize').contains('address')

foreach name, variable : fuzzers
  if not is_variable(variable)
    continue
  endif

  fuzzer = executable('fuzz-' + name, 'fuzz-@0@.c'.format(name), have_libfuzzer ? [] : 'replay.c',
    dependencies: get_variable(variable),
    link_args: have_libfuzzer ? '-fsanitize=fuzzer' : [],
  )
  if not have_libfuzzer
    test('seeds-' + name, fuzzer,
      args: meson.current_source_dir() / name,
      env: test_env,
      protocol: 'tap',
      suite: 'fuzz',
    )
  endif
endforeach
