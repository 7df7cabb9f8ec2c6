# gcov and the sanitizers add symbols and libraries of their own.
if (find_program('abidiff', required: false).found()
    and get_option('b_sanitize') == 'none'
    and not get_option('b_coverage'))
  integration_tests += 'compat/test_compat.py'
endif

if is_variable('perfqd')
  integration_tests += 'compat/test_release.py'
endif
