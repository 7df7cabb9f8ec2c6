if is_variable('perfqd') and is_variable('perfqctl')
  integration_tests += [
    'export/test_export_clickhouse.py',
    'export/test_export_files.py',
  ]
endif
