if not is_variable('perfqd')
  subdir_done()
endif

service_paths = {'bindir': get_option('prefix') / get_option('bindir')}
datadir = get_option('datadir')

subdir('session')
subdir('system')
