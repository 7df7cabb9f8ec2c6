if is_variable('perfqd') and is_variable('perfqctl')
  integration_tests += [
    'log/test_log_commands.py',
    'log/test_log_drill.py',
    'log/test_log_faults.py',
    'log/test_log_gate.py',
    'log/test_log_merging.py',
    'log/test_log_rows.py',
  ]
endif
